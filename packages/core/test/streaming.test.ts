import { once } from "node:events";
import { describe, expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { call, llm, tool } from "toolscope";
import { Project } from "../../../test/support/project";
import { sleep } from "../../../test/support/tools";
import { type Exchange, frame, MODELS, type Turn, useVendors } from "../../../test/support/vendors";

const vendors = useVendors();

class Tagger {
  ran: unknown[] = [];
  @tool tag(name: string, tags: string[]) {
    this.ran.push(tags);
  }
  @call(MODELS.responses, {
    tools: (self) => [self],
    thinking: { level: "low", includeThoughts: true },
  })
  ask() {
    return llm.ask("Go.");
  }
}

const TAG: [string, unknown] = ["tag", { name: "n", tags: ["a", "b"] }];
const TURN: Turn = { thought: "Let me\nsee.", text: "Łódź 🚲 it is.", calls: [TAG, TAG] };
async function all<Item>(items: AsyncIterable<Item>, into: Item[] = []) {
  for await (const item of items) into.push(item);
  return into;
}

describe("a stream", () => {
  const open = () => (vendors.script(TURN, { text: "Done." }), new Tagger().ask().stream());

  test("gives text, pretty pieces and chunks, and replays each", async () => {
    const stream = await open();
    for await (const _first of stream.textStream()) break;
    expect(await all(stream.textStream())).toEqual(["Łódź ", "🚲 it ", "is.", "\n"]);
    expect((await all(stream.prettyStream())).join("")).toBe(stream.pretty());
    const chunks = await all(stream.chunkStream());
    expect([...new Set(chunks.map(({ type }) => type))]).toEqual(
      ["thought", "text", "tool_call"].flatMap((kind) => [
        `${kind}_start_chunk`,
        `${kind}_chunk`,
        `${kind}_end_chunk`,
      ]),
    );
    expect(chunks.at(-1)).toEqual({
      contentType: "tool_call",
      type: "tool_call_end_chunk",
      id: stream.toolCalls[1]!.id,
    });
    expect([stream.consumed, stream.chunks, stream.messages.length]).toEqual([true, chunks, 2]);
  });

  test("gives a stream for each part, and passes over those that are skipped", async () => {
    const stream = await open();
    const seen: unknown[] = [];
    for await (const part of stream.streams()) {
      if (part.contentType === "text") for await (const _delta of part) seen.push(part.partialText);
      if (part.contentType === "tool_call")
        seen.push([await part.collect(), part.toolName, part.partialArgs]);
    }
    expect(seen).toEqual([
      "Łódź ",
      "Łódź 🚲 it ",
      "Łódź 🚲 it is.",
      ...stream.toolCalls.map((each) => [each, "tag", each.args]),
    ]);
  });

  test("comes from a free function too, and not from a request that was awaited", async () => {
    expect(await llm.call(MODELS.chat, (text: string) => text).stream("Hi")).toBeInstanceOf(
      llm.StreamResponse,
    );
    const pending = new Tagger().ask();
    await pending;
    await expect(pending.stream()).rejects.toThrow(/both awaited and streamed/);
  });

  test("plays out a reply that middleware gave in the provider's place", async () => {
    const message = llm.messages.assistant("Cached.");
    const cached: llm.Middleware = {
      request: async ({ modelId }) => ({
        id: "",
        message,
        modelId,
        providerId: "cache",
        finishReason: null,
        usage: null,
        raw: null,
      }),
    };
    expect(
      await all(
        (await new llm.Model(MODELS.chat).stream("Hi", { middleware: [cached] })).textStream(""),
      ),
    ).toEqual(["Cached."]);
  });

  test("reads a JSON reply from a relay that ignores the request to stream", async () => {
    vendors.script(({ reply }) =>
      reply.end(JSON.stringify({ choices: [{ message: { content: "Whole." } }] }, null, 2)),
    );
    expect(await all((await new llm.Model(MODELS.chat).stream("Hi")).textStream(""))).toEqual([
      "Whole.",
    ]);
  });
});

describe.each(Object.entries(MODELS))("over %s", (protocol, id) => {
  const open = (tagger: Tagger, options: llm.RequestOptions = {}) =>
    new llm.Model(id, { thinking: { level: "low", includeThoughts: true } }).stream("Go.", {
      tools: [tagger],
      ...options,
    });

  test("any turn, in any pieces of bytes and with any line ending, gives what a whole reply gives", async () => {
    const texts = fc.option(fc.string({ unit: "binary", minLength: 1 }), { nil: undefined });
    const turns = fc.record({
      thought: texts,
      text: texts,
      calls: fc.array(
        fc.tuple(
          fc.constant("tag"),
          fc.dictionary(fc.constantFrom("a", "é"), fc.string({ unit: "binary" })),
        ),
        { maxLength: 3 },
      ),
    });
    await fc.assert(
      fc.property(
        turns,
        fc.integer({ min: 1, max: 40 }),
        fc.constantFrom("\n", "\r\n", "\r"),
        async (turn, size, ending) => {
          const inPieces: llm.ProviderOptions["fetch"] = async (url, init) => {
            const bytes = Buffer.from(
              (await (await fetch(url, init)).text()).replaceAll("\r\n", ending),
            );
            const parts = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
              bytes.subarray(index * size, (index + 1) * size),
            );
            return new Response(
              new ReadableStream({
                start: (controller) => (
                  parts.forEach((part) => controller.enqueue(part)),
                  controller.close()
                ),
              }),
            );
          };
          vendors.register({ fetch: inPieces });
          vendors.script({ ...turn });
          const stream = await open(new Tagger());
          const whole = await new llm.Model(id, {
            thinking: { level: "low", includeThoughts: true },
          }).call("Go.");
          expect((await all(stream.prettyStream())).join("")).toBe(whole.pretty());
          expect(stream.texts).toEqual(turn.text ? [{ type: "text", text: turn.text }] : []);
        },
      ),
      { seed: 2027, numRuns: 30 },
    );
  });

  test("a call shows as it arrives, but runs only once the whole reply has", async () => {
    const tagger = new Tagger();
    let sendRest!: () => void;
    vendors.script(({ reply, frames }) => {
      const events = frames(TURN);
      reply.write(events.slice(0, -1).join(""));
      sendRest = () => reply.end(events.at(-1));
    });
    const stream = await open(tagger);
    for await (const chunk of stream.chunkStream()) if (chunk.type === "tool_call_end_chunk") break;
    const early = new llm.Toolkit([tagger]).execute(stream.toolCalls[0]!);
    await sleep(10);
    expect([stream.text(), stream.consumed, tagger.ran]).toEqual([TURN.text, false, []]);
    expect(() => stream.save()).toThrow(/Await stream\.finish/);
    sendRest();
    expect((await stream.executeTools())[0]).toBe(await early);
    expect(tagger.ran).toHaveLength(2);
  });

  const ERROR_EVENT = {
    chat: { choices: [], error: { code: 502, message: "Busy" } },
    responses: { type: "error", code: "server_error", message: "Busy" },
    anthropic: { type: "error", error: { type: "overloaded_error", message: "Busy" } },
    google: { error: { code: 503, message: "Busy" } },
  }[protocol]!;

  test.each<[string, (reply: Exchange["reply"], sent: string) => unknown, string]>([
    ["closes cleanly", (reply, sent) => reply.end(sent), "ConnectionError"],
    ["closes inside an event", (reply, sent) => reply.end(sent.slice(0, -9)), "ConnectionError"],
    [
      "loses its socket",
      (reply, sent) => reply.write(sent, () => reply.destroy()),
      "ConnectionError",
    ],
    ["stalls", (reply, sent) => reply.write(sent), "TimeoutError"],
    ["carries an error", (reply, sent) => reply.write(sent + frame(ERROR_EVENT)), "ServerError"],
  ])(
    "one that %s throws, and none of its calls runs, wherever that happens",
    async (_case, breakOff, name) => {
      vendors.register({ stallTimeoutMs: 150, maxRetries: 2 });
      // After the last call, inside its last array, and before its required fields.
      for (const lost of protocol === "google" ? [1, 2] : [1, 3, 5, 8]) {
        const tagger = new Tagger();
        vendors.script(({ reply, frames }) =>
          breakOff(reply, frames(TURN).slice(0, -lost).join("")),
        );
        vendors.exchanges = [];
        const stream = await open(tagger);
        const text: string[] = [];
        await expect(all(stream.textStream(""), text)).rejects.toMatchObject({ name });
        await expect(stream.runTools()).rejects.toMatchObject({ name });
        await expect(stream.executeTools()).rejects.toMatchObject({ name });
        expect([text.join(""), stream.toolCalls, tagger.ran, vendors.exchanges.length]).toEqual([
          TURN.text,
          [],
          [],
          1,
        ]);
      }
    },
  );

  test("one that ends inside its first event is cut, wherever that happens", async () => {
    for (const start of ['data: {"', "event: a"].flatMap((line) =>
      Array.from(line, (_, length) => line.slice(0, length + 1)),
    )) {
      vendors.script(({ reply }) => reply.end(start));
      await expect(open(new Tagger()).then((stream) => stream.finish())).rejects.toThrow(
        llm.ConnectionError,
      );
    }
  });

  test("one with line after line and no event is refused", async () => {
    vendors.script(({ reply }) => reply.write("data: x\n".repeat(150_000)));
    await expect(open(new Tagger()).then((stream) => stream.finish())).rejects.toThrow(
      /100000 lines/,
    );
  });

  test("a call that the token limit cut does not run, even if it parses", async () => {
    const tagger = new Tagger();
    vendors.script(
      { calls: [["tag", { name: "n", tags: ["a"] }]], stop: "max_tokens" },
      { text: "Done." },
    );
    await (await open(tagger)).runTools();
    expect([tagger.ran, vendors.last.results]).toEqual([[], [expect.stringMatching(/cut off/)]]);
  });

  test("one that breaks inside runTools leaves a response to go on from, and no tool runs twice", async () => {
    const tagger = new Tagger();
    vendors.script(TURN, ({ reply, frames }) => reply.end(frames(TURN).slice(0, -1).join("")), {
      text: "Done.",
    });
    const error = await (await open(tagger)).runTools().then(undefined, (thrown) => thrown);
    expect(error).toBeInstanceOf(llm.ConnectionError);
    expect([(await error.response.runTools()).text(), tagger.ran.length]).toEqual(["Done.", 2]);
  });

  test("abort() stops a later round of runTools, and frees its connection", async () => {
    let closed: Promise<unknown> | undefined;
    vendors.script(TURN, ({ reply }) => {
      closed = once(reply, "close");
      stream.abort();
    });
    const stream = await open(new Tagger());
    await expect(stream.runTools()).rejects.toThrow(llm.AbortError);
    await expect(closed).resolves.toEqual([]);
  });

  test("one that broke off can be resumed from its text", async () => {
    vendors.script(({ reply, frames }) => reply.end(frames(TURN).slice(0, -1).join("")), {
      text: "Done.",
    });
    const stream = await open(new Tagger());
    await expect(stream.finish()).rejects.toThrow(llm.ConnectionError);
    await (await stream.resume("Go on.")).finish();
    expect([JSON.stringify(vendors.last.body).includes(TURN.text!), vendors.last.results]).toEqual([
      true,
      [],
    ]);
  });
});

describe("the connection", () => {
  /** Writes deltas as fast as the client takes them, up to 60 MB. */
  function flood() {
    const state = { written: 0, closed: Promise.resolve() as Promise<unknown> };
    vendors.script(({ reply }) => {
      state.closed = once(reply, "close");
      const batch = frame({ choices: [{ delta: { content: "x".repeat(100) } }] }).repeat(100);
      const write = () => {
        while (state.written < 60e6)
          if (((state.written += batch.length), !reply.write(batch))) return;
      };
      reply.on("drain", write);
      write();
    });
    return state;
  }
  const open = (options = {}) => new llm.Model(MODELS.chat).stream("Go.", options);

  test.each([
    ["Node's client", {}],
    ["fetch", { fetch }],
  ])(
    "is read only as fast as a ReadableStream is, and closes when that is cancelled (%s)",
    async (_client, options) => {
      vendors.register(options);
      const server = flood();
      const reader = (await open()).toReadableStream().getReader();
      expect(Buffer.from((await reader.read()).value!).toString()).toBe("x".repeat(100));
      await sleep(300);
      expect(server.written).toBeLessThan(20e6);
      for (let count = 0; count < 5000; count++) await reader.read();
      await reader.cancel();
      await server.closed;
    },
  );

  test("carries a character whose halves come in two deltas", async () => {
    const events = ["\ud83d", "\udeb2"].map((content) => ({
      choices: [{ delta: { content }, finish_reason: "stop" }],
    }));
    vendors.script(({ reply }) => reply.end(events.map(frame).join("")));
    expect(await new Response((await open()).toReadableStream()).text()).toBe("🚲");
  });

  test.each<[string, (stream: llm.StreamResponse, controller: AbortController) => unknown]>([
    ["its signal", (_stream, controller) => controller.abort()],
    ["abort()", (stream) => stream.abort()],
    [
      "the signal of executeTools",
      (stream) => stream.executeTools({ signal: AbortSignal.abort() }).catch(() => {}),
    ],
  ])("is freed by %s", async (_way, abort) => {
    const [server, controller] = [flood(), new AbortController()];
    const stream = await open({ signal: controller.signal });
    abort(stream, controller);
    await server.closed;
    await expect(all(stream.textStream())).rejects.toThrow(llm.AbortError);
  });

  test("is not held for ever by a stream that nobody reads", async () => {
    vendors.register({ stallTimeoutMs: 100 });
    const server = flood();
    const stream = await open();
    await server.closed;
    await expect(stream.finish()).rejects.toThrow(/left unread for 100 ms/);
  });

  test("of an abandoned stream neither keeps the process alive nor leaves an unhandled rejection", async () => {
    const project = new Project({
      "main.cjs": `const { llm } = require("toolscope");
        llm.registerProvider("openai:completions", { baseUrl: "${vendors.origin}" });
        new llm.Model("openai/a").stream("Go.").then((stream) => { stream.textStream(); stream.streams(); console.log("open"); });`,
    });
    flood();
    expect(await project.run("node", ["main.cjs"])).toEqual({
      code: 0,
      stdout: "open\n",
      stderr: "",
    });
    vendors.script(({ reply, frames }) =>
      reply.write(frames(TURN)[0], () => setTimeout(() => reply.destroy(), 50)),
    );
    expect(await project.run("node", ["main.cjs"])).toEqual({
      code: 0,
      stdout: "open\n",
      stderr: "",
    });
  });
});
