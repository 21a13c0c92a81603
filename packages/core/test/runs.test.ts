import { describe, expect, jest, test } from "@jest/globals";
import { call, llm, tool } from "toolscope";
import { faults, type Step, scriptedModel } from "toolscope/testing";
import { checkWellFormed, collect, listening, outline } from "../../../test/support/events";
import { sleep } from "../../../test/support/tools";
import { MODELS, useVendors } from "../../../test/support/vendors";

const server = useVendors();

class Shop {
  log: string[] = [];
  @tool async slow(ctx: llm.Context) {
    await Promise.race([
      sleep(30),
      new Promise((end) => ctx.signal.addEventListener("abort", end)),
    ]);
    return this.log.push(ctx.signal.aborted ? "stopped" : "slow");
  }
  @tool quick(ctx: llm.Context, steps = 1) {
    for (let step = 1; step <= steps; step++) ctx.progress({ step, of: ctx.toolCall.name });
    return this.log.push("quick");
  }
  @tool({ write: "confirm" }) pay() {
    return this.log.push("pay");
  }
}

const usage = { inputTokens: 7, outputTokens: 3 };
const calls = (...names: string[]) => ({
  text: "Wait.",
  toolCalls: names.map((name) => ({ name })),
  usage,
});
const DONE = { text: "All done.", usage };

describe.each(["call", "stream"] as const)("a run begun by %s", (way) => {
  async function begin(steps: Step[], options: llm.RequestOptions = {}) {
    const [shop, model, heard] = [new Shop(), scriptedModel(steps), listening()];
    const response = await model[way]("Go.", {
      tools: [shop],
      middleware: heard.middleware,
      ...options,
    });
    return { shop, model, response: response as llm.Response, heard: heard.events };
  }
  const TWO_ROUNDS = [
    "run_start",
    "reply_start",
    "reply_end",
    "tool_start slow",
    "tool_start quick",

    "tool_progress quick",
    "tool_end quick",
    "tool_end slow",
    "reply_start",
    "reply_end",
    "run_end done",
  ];

  test("shows every reply, and each tool's end when it happens", async () => {
    const { response, heard, model } = await begin([calls("slow", "quick"), DONE]);
    const run = response.run();
    const events = await collect(run);
    expect(outline(events)).toEqual(TWO_ROUNDS);
    expect(events).toEqual(heard);
    checkWellFormed(events);
    expect(events[0]).toEqual({ type: "run_start", runId: run.id });
    expect(events).toContainEqual(expect.objectContaining({ value: { step: 1, of: "quick" } }));
    expect(JSON.stringify(model.lastRequest.messages)).not.toContain("step");
    const last = await run.finish();
    expect([last.text(), last.constructor, run.usage.totalTokens]).toEqual([
      "All done.",
      response.constructor,
      20,
    ]);
  });

  test("has the same events in a hand-written loop", async () => {
    const { response, heard } = await begin([calls("slow", "quick"), DONE]);
    await (await response.resume(await response.executeTools())).runTools();
    expect(outline(heard)).toEqual(TWO_ROUNDS);
  });

  test("gives the text of all its replies, and of one that is the answer already", async () => {
    const { response } = await begin([calls("quick"), DONE]);
    expect((await collect(response.run().textStream())).join("")).toBe("Wait.\nAll done.\n");
    const answered = (await begin([DONE])).response;
    await answered.runTools();
    expect(outline(await collect(answered.run()))).toEqual([
      "run_start",
      "reply_start",
      "reply_end",
      "run_end done",
    ]);
  });

  test("pauses, and goes on as a new run that repeats nothing", async () => {
    const { response, shop, heard } = await begin([calls("quick"), calls("pay"), DONE]);
    const run = response.run();
    expect(outline(await collect(run)).slice(-2)).toEqual([
      "approval_required pay",
      "run_end paused",
    ]);
    const paused = await run.finish();
    paused.approve(paused.pendingApprovals[0]!.id);
    const rest = paused.run();
    expect(outline(await collect(rest))).toEqual([
      "run_start",
      "tool_start pay",
      "tool_end pay",
      "reply_start",
      "reply_end",
      "run_end done",
    ]);
    expect([shop.log, rest.id === run.id, rest.usage.totalTokens]).toEqual([
      ["quick", "pay"],
      false,
      30,
    ]);
    checkWellFormed(heard);
  });

  test("ends with its failure, which finish and textStream throw", async () => {
    const steps = [calls("quick"), faults.badRequest()];
    const run = (await begin(steps)).response.run();
    expect((await collect(run)).at(-1)).toEqual({
      type: "run_end",
      status: "failed",
      error: expect.any(llm.BadRequestError),
    });
    await expect(run.finish()).rejects.toThrow(llm.BadRequestError);
    await expect(collect((await begin(steps)).response.run().textStream())).rejects.toThrow(
      llm.BadRequestError,
    );
    const limited = (await begin(steps, { maxToolRounds: 0 })).response.run();
    expect(outline(await collect(limited)).at(-1)).toBe("run_end failed");
  });

  test("is aborted by leaving its loop", async () => {
    const { response, shop, heard, model } = await begin([calls("slow"), DONE]);
    const run = response.run();
    for await (const event of run) if (event.type === "tool_start") break;
    expect(outline(heard).slice(-2)).toEqual(["tool_end slow", "run_end aborted"]);
    await expect(run.finish()).rejects.toThrow(llm.AbortError);
    await sleep(5);
    expect([shop.log, model.remaining]).toEqual([["stopped"], 1]);
    checkWellFormed(heard);
  });

  test("runs no tool if it is aborted at once", async () => {
    const { response, shop } = await begin([calls("quick"), DONE]);
    const run = response.run();
    run.abort();
    expect([outline(await collect(run)).at(-1), shop.log]).toEqual(["run_end aborted", []]);
  });

  test("is read once, and is not run twice at a time", async () => {
    const { response } = await begin([calls("slow"), DONE]);
    const run = response.run();
    expect(() => response.run()).toThrow(/being run already/);
    await run.finish();
    expect(() => run.textStream()).toThrow(/read once/);
  });

  test("counts tokens from the user's message, not from the conversation's start", async () => {
    const { response } = await begin([calls("quick"), DONE, calls("quick"), DONE], {
      maxTotalTokens: 15,
    });
    const second = await (await (await response.runTools()).resume("Again.")).runTools();
    expect(second.totalUsage.totalTokens).toBe(20);
  });
});

test("a retry tells readers to drop the reply's chunks", async () => {
  const begin = () => {
    const model = scriptedModel([
      calls("quick"),
      { text: "Hal", error: faults.connection() },
      DONE,
    ]);
    return llm.retryModel(model).stream("Go.", { tools: [new Shop()] });
  };
  const events = await collect((await begin()).run());
  expect(events).toContainEqual({ type: "reply_restart", error: expect.any(llm.ConnectionError) });
  checkWellFormed(events);
  const run = (await begin()).run();
  await expect(collect(run.textStream())).rejects.toThrow(llm.StreamRestarted);
  expect((await collect(run.textStream())).join("")).toBe("Wait.\nAll done.\n");
});

describe("a slow reader", () => {
  const flood = () => {
    const state = { sent: 0 };
    const provider: llm.Provider = {
      id: "flood",
      async send({ messages, signal }, emit) {
        if (messages.length === 1) {
          await emit({
            type: "tool_call_start_chunk",
            id: "1",
            name: messages[0]!.content[0].text,
          });
          return emit({ type: "tool_call_end_chunk" });
        }
        await emit({ type: "text_start_chunk" });
        for (; state.sent < 20_000 && !signal?.aborted; state.sent++)
          await emit({ type: "text_chunk", delta: "x" });
        await emit({ type: "text_end_chunk" });
      },
    };
    llm.registerProvider(provider);
    return state;
  };
  const inner = llm.call("flood/inner", () => ["a", "b"].map((text) => llm.messages.user(text)));

  test.each(["quick", "inner"])("holds the provider back, after %s", async (name) => {
    const state = flood();
    const run = (
      await llm.model("flood/outer").stream(name, { tools: [new Shop(), llm.tool(inner)] })
    ).run();
    const events = run[Symbol.asyncIterator]();
    await events.next();
    await sleep(50);
    expect(state.sent).toBeGreaterThan(100);
    expect(state.sent).toBeLessThan(1_000);
    await collect(events);
    expect(state.sent).toBe(20_000);
  });

  test("holds nothing back before it begins to read, and then misses nothing", async () => {
    const stream = await scriptedModel([{ text: Array(3_000).fill("x") }]).stream("Go.");
    const run = stream.run();
    expect(await collect(stream.textStream(""))).toHaveLength(3_000);
    checkWellFormed(await collect(run));
  });

  test("gets a tool's latest progress, and not a backlog", async () => {
    const model = scriptedModel([
      { toolCalls: [{ name: "quick", args: { steps: 50_000 } }] },
      DONE,
    ]);
    const events = await collect((await model.call("Go.", { tools: [new Shop()] })).run());
    const progress = events.filter((event) => event.type === "tool_progress");
    expect(progress.length).toBeLessThan(1_000);
    expect(progress.at(-1)!.value).toMatchObject({ step: 50_000 });
  });
});

test.each(Object.values(MODELS))("a run over %s is well formed", async (model) => {
  server.script({ text: "Wait.", calls: [["quick", {}]] }, { text: "Done." });
  const events = await collect(
    (await llm.model(model).stream("Go.", { tools: [new Shop()] })).run(),
  );
  checkWellFormed(events);
  expect(outline(events).filter((line) => line === "reply_end")).toHaveLength(2);
});

test("two branches of one response are two runs", async () => {
  const runs = new Map<string, llm.RunEvent[]>();
  const onEvent = (event: llm.RunEvent, { id }: llm.RunInfo) =>
    runs.set(id, [...(runs.get(id) ?? []), event]);
  const model = scriptedModel([calls("quick"), DONE, DONE]);
  const response = await model.call("Go.", { tools: [new Shop()], middleware: [{ onEvent }] });
  const outputs = await response.executeTools();
  await Promise.all([response.resume(outputs), response.resume(outputs)]);
  expect(runs.size).toBe(2);
  runs.forEach((events) => checkWellFormed(events));
});

test("a listener that throws changes nothing", async () => {
  const logged = jest.spyOn(console, "error").mockImplementation(() => {});
  const middleware = [
    { onEvent: () => JSON.parse("{") },
    { onEvent: () => Promise.reject(new Error("late")) },
  ];
  expect((await scriptedModel([DONE]).call("Go.", { middleware })).text()).toBe("All done.");
  expect(logged.mock.calls[0]![0]).toContain("onEvent");
  await sleep(1);
  logged.mockRestore();
});

test("middleware can be a class with fields, and a reply that it drops still counts", async () => {
  class Twice implements llm.Middleware {
    count = 0;
    async request(_request: llm.ModelRequest, next: () => Promise<llm.Reply>) {
      this.count++;
      return next().then(() => next());
    }
  }
  const twice = new Twice();
  const response = await scriptedModel([DONE, DONE]).call("Go.", { middleware: [twice] });
  expect([response.totalUsage.totalTokens, twice.count]).toEqual([20, 1]);
});

test.each(["body", "content", "tools"])("an abort does not wait for an async %s", async (part) => {
  const never = () => new Promise<never>(() => {});
  const ask = llm.call("a/b", { tools: part === "tools" ? never : [] }, (_ctx: llm.Context) =>
    part === "body" ? never() : llm.ask(part === "content" ? never : "Go."),
  );
  const ctx = new llm.Context({ deps: {}, signal: AbortSignal.timeout(5) });
  await expect(ask(ctx)).rejects.toThrow(llm.AbortError);
});

test("outside a tool, progress does nothing and toolCall says why it is missing", () => {
  const ctx = new llm.Context({ deps: {} });
  expect(ctx.progress(1)).toBeUndefined();
  expect(() => ctx.toolCall).toThrow(/only while Toolscope runs a tool/);
});

test("TOOLSCOPE_DEBUG prints a tree, and no content", async () => {
  class Desk {
    @tool({ name: "check" }) fails(_password: string) {
      throw new RangeError("SECRET");
    }
    @tool @call("a/b", { tools: (self) => llm.toolsOf(self, "fails") }) expert() {
      return llm.ask("SECRET");
    }
    @call("a/b", { tools: (self) => llm.toolsOf(self, "expert") }) help() {
      return llm.ask("SECRET");
    }
  }
  const check = { toolCalls: [{ name: "check", args: { _password: "SECRET" } }], usage };
  const model = scriptedModel([calls("expert"), check, DONE, faults.server(), DONE]);
  const write = jest.spyOn(process.stderr, "write").mockImplementation(() => true);
  process.env.TOOLSCOPE_DEBUG = "1";
  await llm.withModel(model, async () => (await new Desk().help()).runTools());
  delete process.env.TOOLSCOPE_DEBUG;
  const printed = write.mock.calls.map(([text]) => text).join("");
  write.mockRestore();
  const reply = `├─ reply ${model.modelId}: N ms, 7 tokens in, 3 out`;
  expect(
    printed
      .replace(/^toolscope \w{6} /gm, "")
      .replace(/\d+ ms/g, "N ms")
      .split("\n"),
  ).toEqual([
    "run help",
    reply,
    "├─ tool expert: ok, N ms",
    "│  run expert",
    `│  ${reply}`,
    "│  ├─ tool check: ToolExecutionError (RangeError), N ms",
    `│  ${reply}`,
    "│  └─ done: N ms, 20 tokens",
    "├─ retry after ServerError 500",
    reply,
    "└─ done: N ms, 40 tokens",
    "",
  ]);
});
