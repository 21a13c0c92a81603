import { getEventListeners } from "node:events";
import { describe, expect, test } from "@jest/globals";
import { llm, tool } from "toolscope";
import { scriptedModel } from "toolscope/testing";
import {
  calls,
  completion,
  MODEL,
  says,
  useChatServer,
  wireCall,
} from "../../../test/support/chat-server";
import { sleep } from "../../../test/support/tools";

const server = useChatServer();

class Worker {
  log: string[] = [];
  active = 0;
  peak = 0;
  signals: AbortSignal[] = [];

  @tool async read() {
    this.peak = Math.max(this.peak, ++this.active);
    await sleep(5);
    this.active--;
  }
  @tool({ write: "idempotent", timeoutMs: 300 })
  async write(ctx: llm.Context, label: string, ms = 0) {
    this.log.push(`start ${label}`);
    this.signals.push(ctx.signal);
    await (ms < 0 ? new Promise(() => {}) : sleep(ms));
    this.log.push(`end ${label}`);
    return label;
  }
  @tool({ write: "confirm" }) gated() {}
}

const write = (label: string, ms = 0): [string, unknown] => ["write", { label, ms }];
const reads = (count: number) => Array.from({ length: count }, (): [string] => ["read"]);
const until = async (condition: () => unknown) => {
  while (!condition()) await sleep(1);
};

async function start(list: Parameters<typeof calls>, options: llm.RequestOptions = {}) {
  const worker = new Worker();
  server.script(calls(...list), says("Done."));
  return {
    worker,
    response: await new llm.Model(MODEL).call("Go.", { tools: [worker], ...options }),
  };
}

describe("order", () => {
  test("writes run one at a time, in the model's order, beside the other tools", async () => {
    const { worker, response } = await start([
      write("a", 20),
      ...reads(2),
      write("b", 5),
      write("c"),
    ]);
    await Promise.all(response.toolCalls.map((toolCall) => response.toolkit.execute(toolCall)));
    expect(worker.log).toEqual(["start a", "end a", "start b", "end b", "start c", "end c"]);
    expect(worker.peak).toBe(2);
  });

  test("a write does not start after one that timed out, which may still be running", async () => {
    const { worker, response } = await start([write("a", -1), write("b")]);
    expect((await response.executeTools())[1]!.modelText).toMatch(
      /not started: the outcome of an earlier write is unknown/,
    );
    expect(worker.log).toEqual(["start a"]);
  });

  test.each([
    [{}, 16],
    [{ maxConcurrentTools: 2 }, 2],
  ])("other tools run concurrently up to the limit (%j)", async (options, peak) => {
    const { worker, response } = await start(reads(40), options);
    await response.executeTools();
    expect(worker.peak).toBe(peak);
  });

  test("calls past the limit for one reply get a result and do not run", async () => {
    const { response } = await start(reads(1280));
    await response.runTools();
    expect(server.results.filter((result) => result === "null")).toHaveLength(128);
    expect(server.results[128]).toMatch(/not started: one reply may make at most 128 calls/);
  });
});

describe("an abort", () => {
  test("reaches the tools, keeps what is finished, and says what became of the rest", async () => {
    const { worker, response } = await start([write("a"), write("b", -1), write("c")]);
    const controller = new AbortController();
    const running = response.executeTools({ signal: controller.signal });
    await until(() => worker.log.includes("start b"));
    controller.abort("stop");
    const texts = [
      "a",
      expect.stringMatching(/outcome is unknown/),
      expect.stringMatching(/was not started/),
    ];
    expect((await running).map(({ modelText }) => modelText)).toEqual(texts);
    expect(worker.signals.map(({ reason }) => reason)).toEqual([undefined, "stop"]);

    await response.resume(await response.executeTools());
    expect([server.results, worker.log]).toEqual([texts, ["start a", "end a", "start b"]]);
  });

  test("before the start runs nothing, and the calls can still be made later", async () => {
    const { worker, response } = await start([write("a")]);
    const error = await response
      .runTools({ signal: AbortSignal.abort() })
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(llm.AbortError);
    expect([error.response === response, worker.log, server.requests.length]).toEqual([
      true,
      [],
      1,
    ]);
    expect((await response.executeTools())[0]!.result).toBe("a");
  });

  test("is not held up by an approver, by middleware or by another caller", async () => {
    const never = () => new Promise<never>(() => {});
    const soon = () => AbortSignal.timeout(10);
    const gated = await start([["gated"]]);
    expect(
      (await gated.response.executeTools({ approve: never, signal: soon() }))[0]!.modelText,
    ).toMatch(/not started/);
    expect((await gated.response.executeTools({ approve: () => true }))[0]!.error).toBeNull();

    const stuck = await start([["read"]], { middleware: [{ tool: never }] });
    expect((await stuck.response.executeTools({ signal: soon() }))[0]!.modelText).toMatch(
      /not started/,
    );
    await expect(
      new llm.Model(MODEL).call("Go.", { middleware: [{ request: never }], signal: soon() }),
    ).rejects.toThrow(llm.AbortError);

    const shared = await start([write("a", 100)]);
    const patient = shared.response.executeTools();
    expect((await shared.response.executeTools({ signal: soon() }))[0]!.modelText).toMatch(
      /outcome is unknown/,
    );
    expect((await patient)[0]!.result).toBe("a");
  });

  test.each<[string, (signal: AbortSignal, earlier: llm.Response) => Promise<unknown>]>([
    ["Model.call", (signal) => new llm.Model(MODEL).call("Go.", { signal })],
    ["llm.ask", (signal) => llm.call(MODEL, () => llm.ask("Go.", { signal }))()],
    [
      "a context",
      (signal) =>
        llm.call(MODEL, (_ctx: llm.Context) => "Go.")(new llm.Context({ deps: 1, signal })),
    ],
    ["resume", (signal, earlier) => earlier.resume("More.", { signal })],
  ])("through %s closes the connection", async (_way, send) => {
    const earlier = await new llm.Model(MODEL).call("Go.");
    const controller = new AbortController();
    let closed = false;
    server.script((_request, reply) => {
      reply.on("close", () => (closed = true));
      controller.abort("stop");
    });
    await expect(send(controller.signal, earlier)).rejects.toMatchObject({
      name: "AbortError",
      cause: "stop",
    });
    await until(() => closed);
  });

  test("that many runs share has one listener, and none afterwards", async () => {
    const { signal } = new AbortController();
    const { response, worker } = await start(reads(40), { signal });
    const running = response.runTools({ signal });
    await until(() => worker.active > 1);
    expect(getEventListeners(signal, "abort")).toHaveLength(1);
    await running;
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });
});

test("a request has a timeout of its own", async () => {
  server.script(() => {});
  await expect(new llm.Model(MODEL).call("Go.", { timeoutMs: 20 })).rejects.toThrow(/within 20 ms/);
});

test("cancelTools closes the open calls, so that the user can change the subject", async () => {
  const { worker, response } = await start([write("a"), write("b", -1), write("c")]);
  const running = response.executeTools();
  await until(() => worker.log.includes("start b"));
  const outputs = response.cancelTools("the user left.");
  await response.resume([...outputs, "Never mind."]);
  expect(server.results).toEqual([
    "a",
    expect.stringMatching(/unknown: the user left/),
    expect.stringMatching(/not started: the user left/),
  ]);
  expect(await running).toEqual(outputs);
  expect([worker.log.length, worker.signals[1]!.aborted]).toEqual([3, true]);
});

describe("a token budget", () => {
  const costly = completion({ tool_calls: [wireCall("write", { label: "a" })] }, "tool_calls", {
    usage: { prompt_tokens: 30, completion_tokens: 10 },
  });

  test("stops the run, which reports its total", async () => {
    const worker = new Worker();
    server.script(costly);
    const response = await new llm.Model(MODEL).call("Go.", {
      tools: [worker],
      maxTotalTokens: 100,
    });
    const error = await response.runTools().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(llm.TokenBudgetError);
    expect(error.response.totalUsage).toMatchObject({
      inputTokens: 90,
      outputTokens: 30,
      totalTokens: 120,
    });
    expect([error.response.usage.totalTokens, worker.signals.length]).toEqual([40, 2]);
  });

  test("is not ignored where the provider reports no usage", async () => {
    const { response } = await start([["read"]], { maxTotalTokens: 100 });
    await expect(response.runTools()).rejects.toThrow(/reported no usage/);
  });

  test("counts each reply that middleware asks for, whichever it keeps", async () => {
    const model = scriptedModel(
      [1, 10].map((outputTokens) => ({ text: "A.", usage: { outputTokens } })),
    );
    const keepingFirst: llm.RequestMiddleware = async (_request, next) => {
      const first = await next();
      return next().then(() => first);
    };
    const response = await model.call("Go.", { middleware: [{ request: keepingFirst }] });
    expect(response.totalUsage.totalTokens).toBe(11);
  });

  test("is not lifted by saving, where a tool's own request had no usage", async () => {
    server.script(says("Inner."));
    const ask = llm.tool({
      name: "ask",
      parameters: { type: "object" },
      run: async (_args, ctx) => (await new llm.Model(MODEL).call("Go.", { ctx })).text(),
    });
    const model = scriptedModel([
      { toolCalls: [{ name: "ask" }], usage: { outputTokens: 1 } },
      "Done.",
    ]);
    const response = await model.call("Go.", { tools: [ask], maxTotalTokens: 100 });
    await response.executeTools();
    const restored = await llm.restore(response.save(), { tools: [ask] });
    await expect(restored.runTools()).rejects.toThrow(/reported no usage/);
  });
});

test("one hook sees every failure, once, and cannot break the loop", async () => {
  const seen: string[] = [];
  const logged = jest.spyOn(console, "error").mockImplementation(() => {});
  const remove = llm.use({
    onToolError: (error, { toolCall }) => seen.push(`${toolCall.id} ${error.name}`),
  });
  const broken = { onToolError: () => Promise.reject(new Error("hook")) };
  const { response } = await start(
    [["read"], ["wipe"], ["write"], ["gated"], write("a", -1), ["read"]],
    { maxToolCalls: 5, middleware: [broken] },
  );
  await response.executeTools({ approve: () => false });
  await response.runTools().finally(remove);
  expect(seen.sort()).toEqual([
    "call_1 ToolNotFoundError",
    "call_2 ToolArgumentsError",
    "call_3 ToolDeniedError",
    "call_4 ToolTimeoutError",
    "call_5 ToolCancelledError",
  ]);
  expect(logged).toHaveBeenCalledTimes(5);
  logged.mockRestore();
});

describe("runTools", () => {
  test("applies its limits from the first round, and a pause keeps them", async () => {
    const { worker, response } = await start(reads(5));
    await response.runTools({ maxToolCalls: 3, maxConcurrentTools: 1 });
    expect([worker.peak, server.results.filter((result) => result === "null").length]).toEqual([
      1, 3,
    ]);
    const paused = await start([["gated"]]);
    await expect(paused.response.runTools({ maxToolRounds: 1 })).rejects.toThrow(
      llm.ApprovalRequiredError,
    );
    expect(paused.response.toJSON().limits.maxToolRounds).toBe(1);
  });

  test("heeds its own signal while another is running", async () => {
    const { response } = await start([write("a", 50)]);
    const controller = new AbortController();
    const first = response.runTools({ signal: controller.signal }).catch((error) => error.name);
    await expect(response.runTools({ signal: AbortSignal.timeout(5) })).rejects.toThrow(
      llm.AbortError,
    );
    controller.abort();
    expect([(await response.runTools()).text(), await first]).toEqual(["Done.", "AbortError"]);
  });

  test("that has failed midway is saved from where it stopped", async () => {
    const { worker, response } = await start([["read"]]);
    server.script(
      calls(write("a")),
      (_request, reply) => reply.writeHead(400).end(),
      says("Done."),
    );
    await expect(response.runTools()).rejects.toThrow(llm.BadRequestError);
    await (await llm.restore(response.save(), { tools: [worker] })).runTools();
    expect([worker.log, server.results]).toEqual([["start a", "end a"], ["a"]]);
  });
});

test("a write whose middleware throws is not overtaken by the next", async () => {
  let isDown = true;
  const flaky: llm.ToolMiddleware = (run, next) =>
    isDown && run.toolCall.id === "call_0" ? Promise.reject(new Error("down")) : next();
  const { worker, response } = await start([write("a"), write("b")], {
    middleware: [{ tool: flaky }],
  });
  await expect(response.executeTools()).rejects.toThrow("down");
  await sleep(10);
  isDown = false;
  await response.executeTools();
  expect(worker.log).toEqual(["start a", "end a", "start b", "end b"]);
});

test.each<[string, (response: llm.Response) => unknown, number]>([
  ["cancelTools", (response) => response.cancelTools(), 1],
  ["deny", (response) => response.toolCalls.forEach(({ id }) => response.deny(id)), 1],
])("%s releases a run that waits for an approver", async (_way, close, questions) => {
  const approve = jest.fn(() => new Promise<boolean>(() => {}));
  const { response } = await start([["gated"], ["gated"]]);
  const running = response.executeTools({ approve });
  await until(() => approve.mock.calls.length > 0);
  close(response);
  expect((await running).every(({ error }) => error)).toBe(true);
  expect(approve).toHaveBeenCalledTimes(questions);
});
