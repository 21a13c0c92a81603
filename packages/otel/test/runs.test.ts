import { describe, expect, test } from "@jest/globals";
import { SpanStatusCode, trace } from "@opentelemetry/api";
import { configure, instrumentLlm, span, uninstrumentLlm } from "@toolscope/otel";
import { llm } from "toolscope";
import { faults, scriptedModel } from "toolscope/testing";
import { obliging, pause, reset, Sdk, toolOf, useSdk } from "./support";

let sdk: Sdk;
useSdk((made) => (sdk = made));

const tools = [toolOf("look")];
const RUN = "invoke_agent(chat, execute_tool look, chat)";
const loop = async (given = tools) => (await obliging().call("Go.", { tools: given })).runTools();

describe.each(["call", "stream"] as const)("a loop begun by %s", (start) => {
  test("is one run under runTools", async () => {
    await (await obliging()[start]("Go.", { tools })).runTools();
    expect(sdk.tree).toBe(RUN);
    expect(sdk.outcomes).toEqual(["answered"]);
  });

  test("is one run when written by hand, under the span in which it began", async () => {
    let response = await span("handler", () => obliging()[start]("Go.", { tools }));
    for (;;) {
      if ("textStream" in response) for await (const _text of response.textStream());
      if (response.toolCalls.length === 0) break;
      response = await response.resume(await response.executeTools());
    }
    expect(sdk.tree).toBe(`handler(${RUN})`);
  });
});

test("concurrent conversations do not mix", async () => {
  const names = ["a", "b", "c"];
  await Promise.all(
    names.map((name, index) => span(name, () => loop([toolOf(name, () => pause(index * 30))]))),
  );
  expect(sdk.tree.split(/, (?=\w\()/).sort()).toEqual(
    names.map((name) => `${name}(${RUN.replace("look", name)})`),
  );
});

test("nor do conversations that begin with the same history", async () => {
  const history = (await loop()).messages.slice(0, -1);
  await Promise.all([obliging().call(history), obliging().call(history)]);
  expect(sdk.tree).toBe(`${RUN}, invoke_agent(chat), invoke_agent(chat)`);
});

test("each later turn is a run of its own, even two at once", async () => {
  const answer = await loop();
  await Promise.all(["A?", "B?"].map(async (text) => (await answer.resume(text)).runTools()));
  expect(sdk.tree).toBe([RUN, RUN, RUN].join(", "));
});

test("a tool's calls and its own spans nest under it", async () => {
  const delegate = toolOf("delegate", async () => {
    await pause();
    trace.getTracer("app").startSpan("query").end();
    return loop();
  });
  await loop([delegate]);
  expect(sdk.tree).toBe(`invoke_agent(chat, execute_tool delegate(query, ${RUN}), chat)`);
});

test("a sub-agent's run nests under its tool, also where it pauses", async () => {
  const writes = [toolOf("look", undefined, { write: "confirm" })];
  const expert = llm.tool(
    llm.call(obliging(), { tools: writes }, () => "Go."),
    { name: "expert" },
  );
  const paused = await (await obliging().call("Go.", { tools: [expert] })).run().finish();
  await paused.runTools({ approve: () => true });
  expect(sdk.tree).toBe(
    "invoke_agent(chat, execute_tool expert(invoke_agent(chat))), " +
      "invoke_agent(execute_tool expert(invoke_agent(execute_tool look, chat)), chat)",
  );
  expect(sdk.outcomes.map(String).toSorted()).toEqual(["answered", "answered", "paused", "paused"]);
  expect(sdk.all("execute_tool").map(({ status }) => status.code)).toEqual(
    Array(3).fill(SpanStatusCode.UNSET),
  );
});

test("a tool that is run outside a conversation has no run", async () => {
  await span("job", () =>
    tools[0]!.execute({ type: "tool_call", id: "1", name: "look", args: "{}" }),
  );
  expect(sdk.tree).toBe("job(execute_tool look)");
});

test("a failed tool fails its span and not the run", async () => {
  const model = scriptedModel([{ toolCalls: [{ name: "look" }, { name: "made_up" }] }, "Sorry."]);
  await (await model.call("Go.", { tools: [toolOf("look", () => JSON.parse("{"))] })).runTools();
  expect(
    Object.fromEntries(
      sdk.all("execute_tool").map((each) => [each.name, each.attributes["error.type"]]),
    ),
  ).toEqual({ "execute_tool look": "ToolExecutionError", execute_tool: "ToolNotFoundError" });
  expect(sdk.one("invoke_agent").status.code).toBe(SpanStatusCode.UNSET);
});

describe("a run that gets no answer", () => {
  test("fails with its request, and trying again is a linked run", async () => {
    const model = scriptedModel([{ toolCalls: [{ name: "look" }] }, faults.badRequest(), "Done."]);
    const response = await model.call("Go.", { tools });
    await expect(response.runTools()).rejects.toThrow(llm.BadRequestError);
    await response.runTools();
    const [first, second] = sdk.all("invoke_agent");
    expect(sdk.outcomes).toEqual(["failed", "answered"]);
    expect(first).toMatchObject({
      status: { code: SpanStatusCode.ERROR },
      attributes: { "error.type": "BadRequestError" },
    });
    expect(second!.links).toMatchObject([{ context: first!.spanContext() }]);
  });

  test("fails when its stream breaks", async () => {
    const stream = await scriptedModel([{ text: "Hel", error: faults.connection() }]).stream("Go.");
    await expect(stream.runTools()).rejects.toThrow(llm.ConnectionError);
    expect(sdk.outcomes).toEqual(["failed"]);
  });

  const writes = [toolOf("look", undefined, { write: "confirm" })];

  test("ends when it pauses for approval, and goes on as a new run, also once restored", async () => {
    const response = await obliging().call("Go.", { tools: writes });
    await expect(response.runTools()).rejects.toThrow(llm.ApprovalRequiredError);
    expect(sdk.outcomes).toEqual(["paused"]);
    for (const each of [await llm.restore(response.save(), { tools: writes }), response]) {
      each.approve(each.pendingApprovals[0]!.id);
      await each.runTools();
    }
    const rest = "invoke_agent(execute_tool look, chat)";
    expect(sdk.tree).toBe(`invoke_agent(chat), ${rest}, ${rest}`);
  });

  test("fails at a limit, and lists a try that was retried", async () => {
    const model = scriptedModel([faults.server(), { toolCalls: [{ name: "look" }] }]);
    const response = await model.call("Go.", { tools });
    await expect(response.runTools({ maxToolRounds: 0 })).rejects.toThrow(llm.ToolLoopLimitError);
    expect(sdk.outcomes).toEqual(["failed"]);
    expect(sdk.one("chat").events.map(({ name }) => name)).toEqual(["toolscope.failed_try"]);
  });

  test("does not pause for an approve callback", async () => {
    await (await obliging().call("Go.", { tools: writes })).runTools({ approve: () => true });
    expect(sdk.tree).toBe(RUN);
  });

  test("is abandoned once idle, as of its last step, but not during a slow one", async () => {
    instrumentLlm({ idleTimeoutMs: 200 });
    const response = await obliging().call("Go.", { tools: [toolOf("look", () => pause(300))] });
    await response.executeTools();
    expect(sdk.outcomes).toEqual([]);
    const stoppedAt = Date.now();
    await pause(250);
    expect(sdk.outcomes).toEqual(["abandoned"]);
    const [seconds, nanos] = sdk.one("invoke_agent").endTime;
    expect(seconds * 1e3 + nanos / 1e6).toBeLessThan(stoppedAt + 100);
  });

  test("ends at uninstrumentLlm, with a step that is under way", async () => {
    const response = await obliging().call("Go.", { tools: [toolOf("look", uninstrumentLlm)] });
    await response.runTools();
    expect(sdk.tree).toBe("invoke_agent(chat, execute_tool look)");
    expect(sdk.outcomes).toEqual(["abandoned"]);
  });

  test("leaves no listener behind", async () => {
    const before = process.listenerCount("beforeExit");
    await Promise.all([loop(), loop(), obliging().call("Go.", { tools })]);
    expect(process.listenerCount("beforeExit")).toBe(before + 1);
    uninstrumentLlm();
    expect(process.listenerCount("beforeExit")).toBe(before);
  });
});

describe("set-up", () => {
  test("instrumenting twice doubles nothing, and one uninstrumentLlm stops it", async () => {
    instrumentLlm();
    await loop();
    uninstrumentLlm();
    await loop();
    expect(sdk.tree).toBe(RUN);
  });

  test("the SDK may be registered later", async () => {
    reset();
    instrumentLlm();
    await loop();
    sdk = new Sdk().register();
    await loop();
    expect(sdk.tree).toBe(RUN);
    expect((await sdk.metric("gen_ai.client.operation.duration")).dataPoints[0].value.count).toBe(
      2,
    );
  });

  test("configure needs no global registration, even for nesting", async () => {
    reset();
    configure({ tracerProvider: sdk.tracerProvider, meterProvider: sdk.meterProvider });
    instrumentLlm();
    await span("job", () => loop([toolOf("delegate", () => pause().then(() => loop()))]));
    expect(sdk.tree).toBe(`job(invoke_agent(chat, execute_tool delegate(${RUN}), chat))`);
    expect(await sdk.metric("gen_ai.client.token.usage")).toBeDefined();
  });

  test.each(["onStart", "onEnd"])("a processor whose %s throws changes no call", async (hook) => {
    const broken = (): never => {
      throw new Error("Broken.");
    };
    const { tracerProvider } = new Sdk({ onStart() {}, onEnd() {}, [hook]: broken } as any);
    configure({ tracerProvider, meterProvider: { getMeter: broken } });
    expect((await span("job", () => loop())).text()).toBe("Done.");
    await expect(scriptedModel([faults.badRequest()]).call("Go.")).rejects.toThrow(
      llm.BadRequestError,
    );
  });

  test.each([
    [
      () => instrumentLlm({ content: true } as any),
      'has no option "content". Use one of: recordContent',
    ],
    [
      () => instrumentLlm({ recordContent: "false" } as any),
      "invalid recordContent. Give true or false",
    ],
    [() => instrumentLlm({ idleTimeoutMs: 0 }), "invalid idleTimeoutMs"],
    [() => configure({ tracerProvider: {} as any }), "with a getTracer() method"],
  ])("a slip is refused (%#)", (slip, message) => {
    expect(slip).toThrow(message);
  });
});

describe("with other middleware", () => {
  test("next is called synchronously", async () => {
    uninstrumentLlm();
    let isInside = false;
    const seen: boolean[] = [];
    const outer = (_input: unknown, next: () => Promise<any>) => {
      isInside = true;
      const pending = next();
      isInside = false;
      return pending;
    };
    const inner = (_input: unknown, next: () => Promise<any>) => (seen.push(isInside), next());
    const remove = llm.use({ request: outer, tool: outer });
    instrumentLlm();
    const middleware = [{ request: inner, tool: inner }];
    await (await obliging().call("Go.", { tools, middleware })).runTools().finally(remove);
    expect(seen).toEqual([true, true, true]);
  });

  test("a run holds together where an outer layer copies replies", async () => {
    uninstrumentLlm();
    const remove = llm.use({
      request: async (_request, next) => JSON.parse(JSON.stringify(await next())),
    });
    instrumentLlm();
    await loop().finally(remove);
    expect(sdk.tree).toBe(RUN);
  });
});
