import { afterEach, beforeEach, describe, expect, jest, test } from "@jest/globals";
import { call, llm, retry } from "toolscope";
import { MODELS, type Step, useVendors } from "../../../test/support/vendors";
import { Bank } from "./fixtures/bank";

const vendors = useVendors();
const failing =
  (status: number, headers: Record<string, string> = {}, code?: string): Step =>
  ({ reply }) =>
    reply.writeHead(status, headers).end(JSON.stringify({ error: { message: "No.", code } }));
const DONE = { text: "Done." };

/** The pauses that were asked for. They pass at once; a request's long limits stay as they are. */
let pauses: number[] = [];
beforeEach(() => {
  vendors.register({ maxRetries: undefined });
  pauses = [];
  const real = setTimeout;
  jest
    .spyOn(globalThis, "setTimeout")
    .mockImplementation(((run: () => void, ms: number) =>
      ms < 100_000 && ms > 0 ? (pauses.push(ms), real(run)) : real(run, ms)) as never);
});
afterEach(() => void jest.restoreAllMocks());

describe("by default", () => {
  const send = (options = {}) => new llm.Model(MODELS.anthropic).call("Hi", options);

  test.each([408, 409, 429, 500, 529])(
    "status %i gets two more tries, with jitter, and then its own error",
    async (status) => {
      vendors.script(failing(status, { "request-id": "req_1" }));
      await expect(send()).rejects.toMatchObject({ statusCode: status, requestId: "req_1" });
      expect(
        pauses.map((ms, index) => Math.abs(ms / (500 * 2 ** index) - 1) <= 0.25 && ms % 500 !== 0),
      ).toEqual([true, true]);
    },
  );

  test.each<[Step, number[]]>([
    [failing(429, { "retry-after": "3" }), [3000]],
    [failing(503, { "retry-after": "3", "retry-after-ms": "20" }), [20]],
    [failing(400, { "x-should-retry": "true", "retry-after": "1" }), [1000]],
  ])("the provider's own delay is kept (%#)", async (failure, expected) => {
    vendors.script(failure, DONE);
    expect((await send()).retryFailures).toMatchObject([
      { model: { modelId: MODELS.anthropic }, exception: expect.any(llm.APIError) },
    ]);
    expect(pauses).toEqual(expected);
  });

  test.each([
    failing(400),
    failing(401),
    failing(429, {}, "insufficient_quota"),
    failing(500, { "x-should-retry": "false" }),
    failing(429, { "retry-after": "3600" }),
  ])("what waiting will not cure is not tried again (%#)", async (failure) => {
    vendors.script(failure, DONE);
    await expect(send()).rejects.toThrow(llm.APIError);
  });

  test("a retried request repeats no tool, and middleware sees it once", async () => {
    const [bank, request] = [
      new Bank(),
      jest.fn<llm.RequestMiddleware>((_request, next) => next()),
    ];
    vendors.script(
      { calls: [["email", { to: "a" }]] },
      failing(503),
      ({ reply }) => reply.write("{", () => reply.destroy()),
      DONE,
    );
    await (await send({ tools: [bank], middleware: [{ request }] })).runTools();
    expect([bank.log, vendors.exchanges.length, request.mock.calls.length]).toEqual([
      ["email a"],
      4,
      2,
    ]);
  });

  test("a stream that fails before any content is tried again unseen", async () => {
    vendors.script(({ reply, frames }) => reply.end(frames(DONE)[0]), DONE);
    const stream = await new llm.Model(MODELS.anthropic).stream("Hi");
    expect(await new Response(stream.toReadableStream()).text()).toBe("Done.");
  });

  test("an abort ends the pause", async () => {
    jest.restoreAllMocks();
    vendors.script(failing(429, { "retry-after": "59" }));
    await expect(send({ signal: AbortSignal.timeout(100) })).rejects.toThrow(llm.AbortError);
  });
});

describe("when configured", () => {
  class Service {
    @retry({ maxRetries: 3, initialDelayMs: 10, backoffMultiplier: 3, maxDelayMs: 50 })
    @call(MODELS.chat)
    tuned() {
      return llm.ask("Hi");
    }
    @retry @call(MODELS.chat) bare() {
      return llm.ask("Hi");
    }
    @call(MODELS.chat) @retry({ maxRetries: 1 }) below() {
      return llm.ask("Hi");
    }
  }
  const free = llm.call(MODELS.chat, () => "Hi");

  test("the settings hold when a conversation moves to another model", async () => {
    vendors.script(DONE, failing(429, { "retry-after": "120" }));
    const first = await llm.retryModel(MODELS.chat, { maxRetries: 0 }).call("Hi");
    const error = await first
      .resume("More.", { model: MODELS.anthropic })
      .then(undefined, (thrown) => thrown);
    expect(error).toBeInstanceOf(llm.RetriesExhausted);
    expect(error.failures[0].exception.message).toMatch(/claude.*a wait of 120 s/);
  });

  test.each<[string, () => Promise<unknown>, number[]]>([
    ["@retry with options", () => new Service().tuned(), [10, 30, 50]],
    ["bare @retry", () => new Service().bare(), [500, 1000, 2000]],
    ["@retry below @call", () => new Service().below(), [500]],
    [
      "a function, wrapped twice",
      () => llm.retry(llm.retry(free), { maxRetries: 1, initialDelayMs: 7 }).stream(),
      [7],
    ],
    ["retryModel", () => llm.retryModel(MODELS.chat, { maxRetries: 0, seed: 1 }).call("Hi"), []],
  ])("%s replaces the default, rather than multiplying it", async (_way, send, expected) => {
    vendors.script(failing(500));
    const error = await send().then(undefined, (thrown) => thrown);
    expect(error).toBeInstanceOf(llm.RetriesExhausted);
    expect([pauses, error.failures.length, vendors.exchanges.length]).toEqual([
      expected,
      expected.length + 1,
      expected.length + 1,
    ]);
  });

  test("fallbacks take over in order, with no pause, and a resume starts with the one that answered", async () => {
    const fallbackModels = [MODELS.anthropic, new llm.Model(MODELS.google)];
    vendors.script(failing(429, {}, "insufficient_quota"), failing(500), DONE, failing(500), DONE);
    const response = await llm
      .retryModel(MODELS.responses, { maxRetries: 0, maxTokens: 77, fallbackModels })
      .call("Hi");
    expect([response.modelId, response.retryFailures.length]).toEqual([MODELS.google, 2]);
    await response.resume("More.");
    expect(
      vendors.exchanges.map(({ url, body }) => [
        url.match(/responses|messages|models/)![0],
        JSON.stringify(body).includes(":77"),
      ]),
    ).toEqual([
      ["responses", true],
      ["messages", true],
      ["models", false],
      ["models", false],
      ["responses", true],
    ]);
    expect(pauses).toEqual([]);
  });

  test("retryOn chooses the errors, and bad settings are refused", async () => {
    vendors.script(failing(400), failing(500), DONE);
    await expect(
      llm.retryModel(MODELS.chat, { retryOn: [llm.BadRequestError] }).call("Hi"),
    ).rejects.toThrow(llm.ServerError);
    expect(() => llm.retry({ initialDelay: 0.5 } as never)).toThrow(
      /no option "initialDelay".*initialDelayMs/,
    );
    expect(() => llm.retry({ jitter: 2 })).toThrow(/invalid jitter/);
  });

  test("a stream restarts in place, and a call from the lost attempt never runs", async () => {
    const bank = new Bank();
    let cut!: () => void;
    const lost = {
      text: "Lost.",
      calls: [
        ["email", { to: "lost" }],
        ["balance", {}],
      ] as [string, unknown][],
    };
    vendors.script(
      ({ reply, frames }) => (
        reply.write(frames(lost).slice(0, -1).join("")),
        (cut = () => reply.end())
      ),
      { text: "Kept.", calls: [["email", { to: "kept" }]] },
    );
    const stream = await llm.retryModel(MODELS.responses).stream("Hi", { tools: [bank] });
    const chunks = stream.chunkStream();
    for await (const { type } of chunks) if (type === "tool_call_end_chunk") break;
    const early = stream.toolkit.execute(stream.toolCalls[0]!).catch((error) => error.message);
    cut();
    await expect(
      (async () => {
        for await (const _chunk of chunks);
      })(),
    ).rejects.toMatchObject({
      name: "StreamRestarted",
      failure: { exception: expect.any(llm.ConnectionError) },
    });

    expect(await new Response(stream.toReadableStream()).text()).toBe("Kept.");
    await stream.executeTools();
    expect([await early, bank.log, stream.retryFailures.length]).toEqual([
      expect.stringMatching(/restarted/),
      ["email kept"],
      1,
    ]);
  });
});
