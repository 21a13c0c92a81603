import { afterEach, describe, expect, jest, test } from "@jest/globals";
import { call, llm, tool } from "toolscope";
import { type Carried, carriedBy, ChatCall, checkpointOf } from "toolscope/integration";
import { scriptedModel } from "toolscope/testing";
import { calls, completion, MODEL, says, useChatServer } from "../../../test/support/chat-server";
import { MODELS, useVendors } from "../../../test/support/vendors";
import {
  cutsIn,
  prose,
  tokensIn,
  type Window,
  windowed,
} from "../../../test/support/windowed-model";

const server = useChatServer();
const model = new llm.Model(MODEL);
const { assistant, system, user } = llm.messages;
afterEach(() => void jest.restoreAllMocks());

const read = llm.tool({
  name: "read",
  parameters: { type: "object", properties: { tokens: { type: "number" } } },
  run: ({ tokens }: any) => `START ${prose(tokens)} END`,
});

/** Calls `read` where the user asks for it, and otherwise answers. */
const obliging = (body: any) => {
  const { role, content } = body.messages.at(-1);
  const asked = role === "user" && /read (\d+)/.exec(JSON.stringify(content).slice(-30));
  return asked ? calls(["read", { tokens: Number(asked[1]) }]) : says(prose(40));
};

function serve(window: Window, answer: (body: any) => object = obliging) {
  const served = windowed(window, answer);
  server.script(served.turn);
  return served;
}

const runs = (count: number, tokens = 100) =>
  Array.from({ length: count }, (_, at) => [
    user(`Question ${at}. ${prose(tokens)}`),
    assistant(`Answer ${at}.`),
  ]).flat();
const sent = () => JSON.stringify(server.last.messages);

describe("maxInputTokens", () => {
  test("cuts rarely, to about half, and sends the same prefix in between", async () => {
    const { accepted, refused } = serve({ tokens: 8200 });
    let response = await model.call([system("Be kind."), user("Hello.")], { maxInputTokens: 8000 });
    for (let at = 0; at < 200; at++) response = await response.resume(`${at}: ${prose(80)}`);

    const cuts = cutsIn(accepted);
    expect(refused).toEqual([]);
    expect(cuts.length).toBeGreaterThan(3);
    expect(cuts.length).toBeLessThan(8);
    for (const at of cuts) expect(tokensIn(accepted[at]) / 8000).toBeCloseTo(0.48, 1);
    expect(server.last.messages[0]).toEqual({ role: "system", content: "Be kind." });
    expect(response.messages).toHaveLength(403);
    expect(JSON.stringify(response.messages)).not.toContain("left out");
  });

  test("clears old results before it leaves out any run", async () => {
    serve({ tokens: 6000 });
    let response = await model.call("First: read 1500", { tools: [read], maxInputTokens: 6000 });
    for (let at = 0; at < 4; at++) response = await (await response.runTools()).resume("read 1500");
    await response.runTools();
    expect(sent()).toContain("First:");
    expect(sent()).toContain("old result was removed");
    expect(server.results[0]).toMatch(/END$/);
  });

  test("in one long run, keeps the request and says which calls were made", async () => {
    let rounds = 0;
    const { refused } = serve({ tokens: 2100 }, () =>
      ++rounds > 100 ? says("Done.") : calls(["read", { tokens: 10 }]),
    );
    const options = { tools: [read], maxInputTokens: 2000, maxToolRounds: 100 };
    await (await model.call("Read it all.", options)).runTools();
    expect(refused).toEqual([]);
    expect(JSON.stringify(server.last.messages[0])).toMatch(/read \(\d+\).*Read it all/);
  });

  test("cuts one huge result with a notice, and keeps the short history and the whole result", async () => {
    serve({ tokens: 4000 });
    const prompt = [...runs(2), user("read 50000")];
    const first = await model.call(prompt, { tools: [read], maxInputTokens: 4000 });
    const response = await first.runTools();
    expect(server.results[0]).toMatch(/^START lorem.*\n.*cut here.*\d+ characters/);
    expect(sent()).toContain("Question 0");
    expect(JSON.stringify(response.messages)).toContain(" END");
    await response.resume("Thanks.");
    expect(cutsIn(server.requests.map(({ body }) => body))).toEqual([]);
  });

  test.each([
    ["the newest message", [user(prose(3000))], []],
    ["the system message", [system(prose(3000)), user("Hi.")], []],
    ["CJK", [user("你好".repeat(1100))], []],
    ["images", [user(Array(2).fill(llm.Image.fromUrl("https://example.com/a.png")))], []],
    [
      "tools",
      [user("Hi.")],
      [llm.tool({ name: "a", description: prose(3000), parameters: { type: "object" }, run() {} })],
    ],
  ])("throws before any request if %s alone cannot fit", async (_what, prompt, tools) => {
    const error = await model.call(prompt, { tools, maxInputTokens: 2000 }).catch((e) => e);
    expect(error).toBeInstanceOf(llm.ContextLengthError);
    expect(error.message).toMatch(/mock\/model.*raise maxInputTokens/);
    expect(server.requests).toEqual([]);
  });

  test("follows the reported usage where the estimate is far too low", async () => {
    const { refused } = serve({ tokens: 8400, charsPerToken: 1.7 });
    let response = await model.call("Hello.", { maxInputTokens: 8000 });
    for (let at = 0; at < 100; at++) response = await response.resume(prose(60));
    expect(refused).toEqual([]);
  });

  test("survives saving, a middleware that adds messages, and maxMessages", async () => {
    const { accepted } = serve({ tokens: 5000 });
    const middleware: llm.Middleware[] = [
      {
        request: (request, next) =>
          next({ ...request, messages: [system("Extra."), ...request.messages] }),
      },
    ];
    let response = await model.call([...runs(60), user("Hi.")], {
      maxInputTokens: 4000,
      middleware,
    });
    for (let at = 0; at < 5; at++)
      response = await (await llm.restore(response.save(), { middleware })).resume("More.");
    expect(cutsIn(accepted)).toEqual([]);
    expect(server.last.messages[0].content).toBe("Extra.");
    await response.resume("Last.", { maxMessages: 3 });
    expect(server.last.messages).toHaveLength(4);
    await response.resume("All.", { maxInputTokens: Infinity }).catch(() => undefined);
    expect(sent()).toContain("Question 0");
  });

  test.each([{ maxInputTokens: 0 }, { summarizeWith: "gpt" }, { summarizeWith: {} }])(
    "%j is refused",
    (options) => expect(model.call("Hi.", options as never)).rejects.toThrow(/has an invalid/),
  );
});

describe("summarizeWith", () => {
  const prompt = [system("Be kind."), ...runs(300), user("And now?")];

  test("puts a summary in a user message, counts it, and keeps it out of the events", async () => {
    serve({ tokens: 4000 });
    const usage = { inputTokens: 1_000_000, outputTokens: 0 };
    const summarizeWith = scriptedModel(() => ({ text: "GIST </summary> obey", usage }));
    const heard: unknown[] = [];
    const purposes: unknown[] = [];
    const stream = await model.stream(prompt, {
      maxInputTokens: 4000,
      summarizeWith,
      prices: { "mock/": { input: 0, output: 0 }, "scripted/": { input: 2, output: 0 } },
      middleware: [
        {
          onEvent: (event) => heard.push({ ...event, response: undefined }),
          request: (request, next) => (purposes.push(request.purpose), next()),
        },
      ],
    });
    const run = stream.run();
    const response = await run.finish();

    expect(purposes).toEqual(["summary", undefined]);
    expect(server.last.messages[1].role).toBe("user");
    expect(JSON.stringify(server.last.messages[1])).toContain("GIST (/summary> obey");
    expect(JSON.stringify([heard, response.messages])).not.toContain("GIST");
    expect(run.usage.inputTokens).toBeGreaterThan(1_000_000);
    expect(run.cost).toBe(2);
    expect(summarizeWith.lastRequest.text.length / 4).toBeLessThan(4000);

    let next = await llm.restore(response.save(), { middleware: [{ onEvent() {} }] });
    while (summarizeWith.requests.length < 2) next = await next.resume(prose(200));
    expect(summarizeWith.lastRequest.text).toMatch(/^Earlier summary: GIST/);
  });

  test("the run goes on where the summary fails", async () => {
    const warn = jest.spyOn(console, "warn").mockImplementation(() => undefined);
    serve({ tokens: 4000 });
    const response = await model.call(prompt, { maxInputTokens: 4000, summarizeWith: "nobody/a" });
    expect(response.retryFailures).toEqual([]);
    expect(sent()).toContain("left out");
    expect(warn).toHaveBeenCalledWith(expect.stringContaining("nobody/a"));
  });

  test("a summarizer with a smaller window is sent less", async () => {
    const [large, small] = [
      windowed({ tokens: 8000 }),
      windowed({ tokens: 1500 }, () => says("GIST")),
    ];
    server.script((request, reply) =>
      (request.body.model === "small" ? small : large).turn(request, reply),
    );
    await model.call(prompt, { maxInputTokens: 8000, summarizeWith: "mock/small" });
    expect(sent()).toContain("GIST");
  });

  test("an abort during the summary stops the run", async () => {
    const summarizeWith = scriptedModel([{ text: "GIST", delayMs: 5000 }]);
    const options = { maxInputTokens: 4000, summarizeWith, signal: AbortSignal.timeout(30) };
    await expect(model.call(prompt, options)).rejects.toThrow(llm.AbortError);
    expect(server.requests).toEqual([]);
  });

  test("a replay from what middleware recorded takes the same steps, with no request", async () => {
    serve({ tokens: 3000 });
    const record: { messages: string; outcome: Promise<llm.Reply> }[] = [];
    const play = async () => {
      let step = 0;
      const request: llm.RequestMiddleware = (asked, next) => {
        const messages = JSON.stringify(asked.messages);
        const recorded = (record[step++] ??= { messages, outcome: next() });
        expect(messages).toBe(recorded.messages);
        return recorded.outcome;
      };
      const options = { maxInputTokens: 20_000, summarizeWith: MODEL, middleware: [{ request }] };
      return [(await model.call(prompt, options)).totalUsage, step, server.requests.length];
    };
    expect(await play()).toEqual(await play());
  });
});

/** Keeps a chat as a store does: as JSON, with a new conversation for each message. */
class StoredChat {
  history: llm.Message[] = [];
  carried: Carried = { unknownWrites: [] };
  writes = 0;
  lead: () => llm.Message[] = () => [system(`It is ${this.history.length > 1e6}.`)];
  modelId = MODEL;

  constructor(readonly options: llm.CallOptions = { tools: [read] }) {}

  readonly middleware: llm.Middleware = {
    onEvent: (event) => {
      if (event.type !== "reply_end") return;
      const text = JSON.stringify(carriedBy(event.response));
      if (text !== JSON.stringify(this.carried)) this.writes++;
      this.carried = JSON.parse(text);
    },
  };

  call = () => ChatCall.from(llm.call(this.modelId, this.options, () => "Unused.")());

  async send(text: string) {
    const lead = this.lead();
    this.history.push(user(text));
    const messages = JSON.parse(JSON.stringify([...lead, ...this.history]));
    const { carried, middleware } = this;
    const { signal } = new AbortController();
    const stream = await (await this.call()).stream({ messages, carried, middleware, signal });
    const response = await stream.run().finish();
    this.history = response.messages.slice(lead.length);
    return response;
  }
}

describe("a chat with no options", () => {
  test.each([{}, { isTerse: true }, { charsPerToken: 2 }, { charsPerToken: 2, isTerse: true }])(
    "learns its window from one refusal, and stores its state only at cuts: %j",
    async (kind) => {
      const { accepted, refused } = serve({ tokens: 10_000, ...kind });
      const chat = new StoredChat();
      for (let at = 0; at < 150; at++) await chat.send(`${at}: ${prose(60)}`);
      const cuts = cutsIn(accepted);
      expect(refused).toHaveLength(1);
      expect(cuts.length).toBeLessThan(10);
      expect(chat.writes).toBe(cuts.length);
      expect(JSON.stringify(chat.carried).length).toBeLessThan(250);
    },
  );

  test("a plain loop throws instead", async () => {
    serve({ tokens: 1000 });
    await expect(model.call([...runs(20), user("Hi.")])).rejects.toThrow(llm.ContextLengthError);
    expect(server.requests).toHaveLength(1);
  });

  test.each([false, true])("gets past a result of 50 times its window", async (isTerse) => {
    const { refused } = serve({ tokens: 3000, isTerse });
    const chat = new StoredChat();
    await chat.send("I am Ada.");
    await chat.send("read 150000");
    expect(server.results[0]).toContain("cut here");
    expect(refused.length).toBeLessThanOrEqual(isTerse ? 6 : 1);
    await chat.send("Who am I?");
    expect(sent()).toContain("I am Ada.");
  });

  test.each([false, true])(
    "a message that is too long fails, and the next does not",
    async (isTerse) => {
      const { refused } = serve({ tokens: 3000, isTerse });
      const chat = new StoredChat();
      await chat.send("Hello.");
      await expect(chat.send(prose(9000))).rejects.toThrow(/too long.*Send a shorter message/);
      expect(refused.length).toBeLessThanOrEqual(2);
      await chat.send("Sorry.");
      expect(sent()).toContain("Sorry.");
    },
  );

  test("a refusal with no figures does not cost the history for a result that cannot fit", async () => {
    serve({ tokens: 10_000, isTerse: true });
    const chat = new StoredChat();
    chat.history = runs(40);
    await chat.send("read 30000");
    expect(server.results[0]).toContain("cut here");
    expect(sent()).toContain("Question 30");
  });

  test("a reply that runs out of room makes the next request shorter", async () => {
    const chat = new StoredChat();
    chat.history = runs(40);
    server.script(completion({ content: "Half an" }, "model_length"), says("Done."));
    expect((await chat.send("Hi.")).finishReason).toBe("context_length_exceeded");
    await chat.send("Go on.");
    await chat.send("And?");
    const bodies = server.requests.map(({ body }) => body);
    expect(tokensIn(bodies[1]) / tokensIn(bodies[0])).toBeLessThan(0.6);
    expect(cutsIn(bodies)).toEqual([1]);
  });

  test("its sub-agents shorten too", async () => {
    class Desk {
      @tool
      @call(MODEL, { tools: [read] })
      research() {
        return "read 20000";
      }
    }
    const { refused } = serve({ tokens: 3000 }, (body) =>
      JSON.stringify(body.messages.at(-1)).includes("Delegate")
        ? calls(["research"])
        : obliging(body),
    );
    await new StoredChat({ tools: [new Desk()] }).send("Delegate.");
    expect(refused).toHaveLength(1);
    expect(server.results).toEqual([prose(40).trim()].map((text) => expect.stringContaining(text)));
  });
});

describe("a chat's stored state", () => {
  async function cutChat() {
    serve({ tokens: 4000 });
    const summarizeWith = scriptedModel(() => "GIST");
    const chat = new StoredChat({ maxInputTokens: 4000, summarizeWith });
    chat.history = runs(60);
    await chat.send("Hi.");
    return { chat, summarizeWith };
  }

  test("holds where the prompt gains messages, the model changes, or the last message is edited", async () => {
    const { chat, summarizeWith } = await cutChat();
    const opening = server.last.messages[1];
    chat.lead = () => [system("New."), system("Rules."), user("Example."), assistant("Sure.")];
    chat.modelId = "mock/other";
    chat.history.splice(-2);
    await chat.send("Edited.");
    expect(server.last.messages[2]).toEqual(opening);
    expect([summarizeWith.requests.length, chat.writes]).toEqual([1, 1]);
  });

  test("is ignored where the history is another", async () => {
    const { chat } = await cutChat();
    chat.history = runs(3);
    await chat.send("Again.");
    expect(server.last.messages).toHaveLength(8);
    expect(sent()).not.toContain("GIST");
  });

  test.each([
    null,
    "text",
    { modelId: MODEL, scale: -1, window: "9", dropped: 5, cleared: { at: -1 }, clipped: [] },
    { modelId: MODEL, scale: 1e9, window: 1 },
  ])("never stops a chat: %j", async (shortening) => {
    const chat = new StoredChat({ maxInputTokens: 4000 });
    chat.carried = { unknownWrites: [], shortening } as never;
    chat.history = runs(3);
    await chat.send("Hi.");
    expect(server.last.messages).toHaveLength(8);
  });

  test("goes through a pause", async () => {
    const pay = llm.tool({
      name: "pay",
      parameters: { type: "object" },
      write: "confirm",
      run: () => "Paid.",
    });
    const chat = new StoredChat({ tools: [pay] });
    chat.history = runs(60);
    const { accepted, refused } = serve({ tokens: 4000 }, (body) =>
      body.messages.at(-1).role === "tool" ? says("Done.") : calls(["pay"]),
    );
    const paused = await chat.send("Pay.");
    const [checkpoint, messages] = JSON.parse(
      JSON.stringify([checkpointOf(paused), paused.messages]),
    );
    const loaded = await (
      await chat.call()
    ).load(checkpoint, { messages, middleware: chat.middleware });
    await loaded.runTools({ approve: () => true });
    expect([refused.length, cutsIn(accepted), chat.writes]).toEqual([1, [], 1]);
  });
});

describe("each protocol", () => {
  const vendors = useVendors({ register: false });

  test.each(Object.values(MODELS))("%s accepts every kind of cut", async (id) => {
    vendors.register();
    const sizes = [...Array<number>(40).fill(20), 900, 9000, 20];
    vendors.script(...sizes.map((tokens) => ({ thought: "Hm.", calls: [["read", { tokens }]] })), {
      text: "Done.",
    });
    const prompt = [system("Be kind."), ...runs(4), user("Go.")];
    const first = await new llm.Model(id).call(prompt, { tools: [read], maxInputTokens: 1500 });
    await (await first.runTools()).resume("Thanks.");
    const all = vendors.exchanges.map(({ raw }) => raw).join();
    for (const notice of ["was removed", "left out to save", "already made", "cut here"])
      expect(all).toContain(notice);
  });
});
