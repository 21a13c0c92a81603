import { expect, jest, test } from "@jest/globals";
import { call, llm, retry, tool } from "toolscope";
import { blockRealRequests, faults, scriptedModel } from "toolscope/testing";
import { MODELS, useVendors } from "../../../test/support/vendors";

const server = useVendors();

class Orders {
  @tool status(id: number) {
    return `Order ${id} has shipped.`;
  }

  @call(MODELS.chat, { tools: (self) => [self] })
  help(question: string) {
    return llm.ask([llm.messages.system("Be kind."), llm.messages.user(question)]);
  }

  @retry({ initialDelayMs: 60_000 })
  @call(MODELS.chat)
  patient() {
    return llm.ask("Go.");
  }
}
const orders = new Orders();

test("a script drives an unchanged service through the real pipeline, and records what it is sent", async () => {
  const model = scriptedModel([
    {
      toolCalls: [
        { name: "status", args: { id: 7 } },
        { name: "status", args: { id: "x" } },
      ],
      usage: { inputTokens: 3 },
    },
    ({ toolOutputs }) => toolOutputs[0]!.modelText,
    "Unused.",
  ]);
  llm.resetProviderRegistry();
  const response = await llm.withModel(model, async () => (await orders.help("Where?")).runTools());
  expect([response.text(), response.totalUsage.totalTokens, model.remaining]).toEqual([
    "Order 7 has shipped.",
    3,
    1,
  ]);
  expect(model.requests[0]).toMatchObject({
    system: "Be kind.",
    text: "Where?",
    toolNames: ["status"],
    stream: false,
  });
  expect(model.lastRequest.toolOutputs[1]!.error).toBeInstanceOf(llm.ToolArgumentsError);
});

test("a script that runs out, or is misspelt, says so", async () => {
  await expect(scriptedModel([]).call("Hello?")).rejects.toThrow(
    /request 1, but its script ends at 0.*Hello\?/,
  );
  await expect(scriptedModel([{ toolcalls: [] } as never]).call("a")).rejects.toThrow(
    'no option "toolcalls"',
  );
  await expect(
    scriptedModel([{ toolCalls: [{ name: "a", arguments: {} } as never] }]).call("a"),
  ).rejects.toThrow('no option "arguments"');
  await expect(scriptedModel((() => undefined) as never).call("a")).rejects.toThrow("gave no turn");
  expect(() => scriptedModel([]).lastRequest).toThrow("no request");
});

test("faults are retried as real ones are, but with no waiting, even under fake timers", async () => {
  jest.useFakeTimers();
  try {
    const flaky = scriptedModel([faults.rateLimit(), faults.timeout(), "Done."]);
    expect((await llm.withModel(flaky, () => orders.patient())).retryFailures).toHaveLength(2);
    for (const [model, tries, Class] of [
      [scriptedModel([faults.server()]), 3, llm.ServerError],
      [scriptedModel([faults.connection(), "Done."], { maxRetries: 0 }), 1, llm.ConnectionError],
      [scriptedModel([faults.authentication()]), 1, llm.AuthenticationError],
      [scriptedModel([faults.badRequest()]), 1, llm.BadRequestError],
      [scriptedModel([new RangeError()]), 1, RangeError],
    ] as const) {
      await expect(model.stream("a")).rejects.toThrow(Class);
      expect(model.requests).toHaveLength(tries);
    }
  } finally {
    jest.useRealTimers();
  }
});

test("a stream can break off after its first deltas", async () => {
  const model = scriptedModel([{ text: ["One", "Two"], error: faults.connection() }, "Whole."]);
  const stream = await llm.withModel(model, () => orders.patient().stream());
  const read: string[] = [];
  const readAll = async () => {
    for await (const delta of stream.textStream("")) read.push(delta);
  };
  await expect(readAll()).rejects.toThrow(llm.StreamRestarted);
  await readAll();
  expect(read).toEqual(["One", "Two", "Whole."]);
});

test("a slow turn heeds the request's timeout and signal", async () => {
  const model = scriptedModel(() => ({ text: "Late.", delayMs: 60_000 }));
  await expect(model.call("a", { timeoutMs: 5 })).rejects.toThrow(llm.TimeoutError);
  await expect(model.call("a", { signal: AbortSignal.timeout(5) })).rejects.toThrow(llm.AbortError);
});

test("a scripted thought is shown", async () => {
  expect((await scriptedModel([{ thought: "Hm.", text: "Yes." }]).call("a")).pretty()).toBe(
    "**Thinking:**\n  Hm.\n\nYes.",
  );
});

test("blockRealRequests stops each protocol and each fallback before the network, until it is lifted", async () => {
  const lift = blockRealRequests({ allow: [MODELS.google] });
  try {
    const fallingBack = llm.retryModel(scriptedModel([faults.server()]), {
      fallbackModels: [MODELS.chat],
    });
    for (const model of [MODELS.chat, MODELS.responses, MODELS.anthropic, fallingBack])
      await expect(llm.model(model).call("a")).rejects.toThrow(/blocked.*withModel/);
    expect(server.exchanges).toEqual([]);
    expect((await llm.model(MODELS.google).call("a")).text()).toBe("Done.");
  } finally {
    lift();
  }
  expect((await orders.help("a")).text()).toBe("Done.");
});

test("a script also answers for a call's fallback models", async () => {
  const ask = llm.retry(
    llm.call("openai/gpt-5-mini", () => "Go."),
    { maxRetries: 0, fallbackModels: ["anthropic/claude-haiku-4-5"] },
  );
  const model = scriptedModel([faults.server(), "Second choice.", "And on."]);
  const response = await llm.withModel(model, ask);
  expect([response.text(), response.retryFailures.length]).toEqual(["Second choice.", 1]);
  expect((await response.resume("More.")).text()).toBe("And on.");
});

test("an output parser gets a scripted answer as it is written", async () => {
  const format = llm.outputParser({ formattingInstructions: "Use tags." }, (response) =>
    response.text(),
  );
  expect((await scriptedModel([{ answer: "<a>" }]).call("Go.", { format })).parse()).toBe("<a>");
});
