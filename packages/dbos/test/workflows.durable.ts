import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DBOS, DBOSClient, Error as DBOSErrors } from "@dbos-inc/dbos-sdk";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import { approve, deny, durable, pendingApprovals } from "@toolscope/dbos";
import { call as asks, llm, tool } from "toolscope";
import { faults, type ScriptedCall, scriptedModel } from "toolscope/testing";
import { z } from "zod";
import { MODELS, useVendors } from "../../../test/support/vendors";
import { createDatabase, query, sleep, until } from "./support";

const server = useVendors();
let log: string[];
let hang: boolean;
let limit: number;

class Bank {
  @tool async slow(name: string, ms: number) {
    await sleep(ms);
    log.push(name);
    return { name, at: new Date(0), constructor: "a\0b" };
  }
  @tool({ write: "idempotent" }) async note(ctx: llm.Context, text: string) {
    log.push(`note ${text} ${ctx.idempotencyKey}`);
    if (hang) await until(() => ctx.signal.aborted);
    return text;
  }
  @tool({
    write: ({ args }: { args: { amount: number } }) =>
      args.amount > limit ? "confirm" : "idempotent",
  })
  async pay(ctx: llm.Context, amount: number) {
    log.push(`pay ${amount}`);
    if (hang) await until(() => ctx.signal.aborted);
    return amount;
  }
  @tool fail() {
    throw new Error("SECRET");
  }
  @tool async stopped() {
    log.push("stopped");
    if (!hang) return "ran";
    await DBOS.cancelWorkflow(DBOS.workflowID!);
    throw new Error("wrapped", {
      cause: new DBOSErrors.DBOSWorkflowCancelledError(DBOS.workflowID!),
    });
  }
  @tool async nested() {
    return (await scriptedModel(["Inner."]).call("Go.")).text();
  }
}

class Team {
  @tool @asks("a/b", { tools: [new Bank()] }) clerk(order: string) {
    return llm.ask(order);
  }
  @tool({ timeoutMs: 100 }) @asks("a/b") timed() {
    return llm.ask("Go.");
  }
  @tool async byHand(ctx: llm.Context) {
    return scriptedModel([{ text: "Inner.", usage: { inputTokens: 100 } }]).call("Go.", { ctx });
  }
}

const bodies = new Map<string, () => Promise<unknown>>();
const workflow = DBOS.registerWorkflow((key: string) => bodies.get(key)!(), { name: "run" });
function start(body: () => Promise<unknown>) {
  const key = crypto.randomUUID();
  bodies.set(key, body);
  return DBOS.startWorkflow(workflow)(key);
}
const stepsOf = async (id: string) => (await DBOS.listWorkflowSteps(id))!;
/** Runs the workflow's code again on the first `count` of its records. */
const replay = async (id: string, count?: number) =>
  (await DBOS.forkWorkflow(id, count ?? (await stepsOf(id)).at(-1)!.functionID + 1)).getResult();

async function overwrite(id: string, records: any[]) {
  for (const { function_id: number, function_name: name, output } of records) {
    await query(
      url,
      "update dbos.operation_outputs set function_name = $3, output = $4 where workflow_uuid = $1 and function_id = $2",
      [id, number, name, output],
    );
  }
}

/** The loop of the README. It gives what the workflow's code saw of each output. */
async function loop(model: llm.Model, prompt = "Go.") {
  const seen = [];
  let response = await model.call(prompt, { tools: [new Bank()] });
  while (response.toolCalls.length > 0) {
    const outputs = await response.executeTools();
    seen.push(...outputs.map(({ error, modelText }) => error?.name ?? modelText));
    response = await response.resume(outputs);
  }
  return [...seen, response.text()];
}
const calling = (...toolCalls: ScriptedCall[]) =>
  scriptedModel(({ toolOutputs }) => (toolOutputs.length > 0 ? "Done." : { toolCalls }));
const call = (name: string, args = {}) => ({ name, args });

let url: string;
let client: DBOSClient;
beforeAll(async () => {
  url = await createDatabase("workflows");
  llm.use(durable());
  DBOS.setConfig({
    name: "tests",
    systemDatabaseUrl: url,
    applicationVersion: "1",
    logLevel: "error",
  });
  await DBOS.launch();
  client = await DBOSClient.create({ systemDatabaseUrl: url });
});
afterAll(async () => {
  await client.destroy();
  await DBOS.shutdown();
});
beforeEach(() => void ([log, hang, limit] = [[], false, 10]));

describe("a replay", () => {
  test("sends no request and runs no tool, and steps keep the model's order", async () => {
    const reads = Array.from({ length: 20 }, (_, index) =>
      call("slow", { name: `${index}`, ms: 40 - index * 2 }),
    );
    const model = calling(
      call("note", { text: "a" }),
      ...reads,
      call("note", { text: "b" }),
      call("fail"),
      call("no\0such"),
      call("nested"),
    );
    const handle = await start(() => loop(model));
    const first = await handle.getResult();
    const ran = [...log];
    expect(ran.filter((each) => !each.startsWith("note"))).not.toEqual(
      reads.map((_, index) => `${index}`),
    );
    expect((first as string[]).slice(-5)).toEqual([
      "b",
      "ToolExecutionError",
      "ToolNotFoundError",
      "Inner.",
      "Done.",
    ]);
    expect((await stepsOf(handle.workflowID)).map(({ name }) => name.slice(10))).toEqual([
      "request",
      "tool:note",
      ...reads.map(() => "tool:slow"),
      "tool:note",
      "tool:fail",
      "tool:no_such",
      "tool:nested",
      "request",
    ]);

    expect(await replay(handle.workflowID)).toEqual(first);
    expect([log, model.requests.length]).toEqual([ran, 2]);
  });

  test("gives a write that was not recorded the key that it had", async () => {
    const model = calling(call("note", { text: "a" }), call("note", { text: "b" }));
    const handle = await start(() => loop(model));
    await handle.getResult();
    await replay(handle.workflowID, 2);
    expect(log).toEqual([log[0], log[1], log[1]]);
    expect(log[0]!.split(" ")[2]).not.toBe(log[1]!.split(" ")[2]);
  });

  test.each(Object.values(MODELS))(
    "on %s sends the same history, reasoning state included",
    async (id) => {
      server.script(({ results }) =>
        results.length > 0
          ? { text: "Done." }
          : { thought: "Hm.", calls: [["slow", { name: "é", ms: 0 }]] },
      );
      const handle = await start(() => loop(llm.model(id, { thinking: { level: "low" } })));
      await handle.getResult();
      await replay(handle.workflowID, 2);
      expect(server.exchanges).toHaveLength(3);
      expect(server.exchanges[2]!.body).toEqual(server.exchanges[1]!.body);
    },
  );

  test("of a stream with a format gives the same text and answer", async () => {
    const model = scriptedModel([
      { toolCalls: [call("slow", { name: "a", ms: 0 })] },
      { answer: [1, 2] },
    ]);
    const handle = await start(async () => {
      const first = await model.stream("Go.", {
        tools: [new Bank()],
        format: llm.format<number[]>(),
      });
      const stream = await first.resume(await first.executeTools());
      let text = "";
      for await (const delta of stream.textStream("")) text += delta;
      return [text, stream.parse()];
    });
    const expected = ['{"output":[1,2]}', [1, 2]];
    expect([await handle.getResult(), await replay(handle.workflowID)]).toEqual([
      expected,
      expected,
    ]);
  });

  test("throws a request's error as the same class", async () => {
    const model = scriptedModel([faults.rateLimit()]);
    const handle = await start(() =>
      llm
        .retryModel(model, { maxRetries: 1 })
        .call("Go.")
        .catch((error) => {
          const { exception } = error.failures[0];
          return [
            error instanceof llm.RetriesExhausted,
            exception instanceof llm.RateLimitError,
            exception.statusCode,
          ];
        }),
    );
    expect([await handle.getResult(), await replay(handle.workflowID)]).toEqual([
      [true, true, 429],
      [true, true, 429],
    ]);
    expect(model.requests).toHaveLength(2);
  });

  test("of a long conversation has the same refusal, summary and cost", async () => {
    const refusal = { provider: "scripted", statusCode: 400, limitTokens: 2000 };
    const model = scriptedModel([
      new llm.ContextLengthError("Too long.", refusal),
      { toolCalls: [call("byHand")] },
      "Done.",
    ]);
    const summarizeWith = scriptedModel([{ text: "Gist.", usage: { inputTokens: 10 } }]);
    const { user, assistant } = llm.messages;
    const handle = await start(async () => {
      const first = await model.call([user("word ".repeat(4000)), assistant("Yes."), user("Go.")], {
        tools: [new Team()],
        maxInputTokens: 100_000,
        summarizeWith,
        maxCostUsd: 1000,
        prices: { "scripted/": { input: 1e6, output: 0 } },
      });
      const response = await first.runTools();
      return [response.totalCost, response.toJSON().shortening?.dropped?.summary];
    });
    expect(await handle.getResult()).toEqual([110, "Gist."]);
    expect(await replay(handle.workflowID)).toEqual([110, "Gist."]);
    expect([model.requests.length, summarizeWith.requests.length]).toEqual([3, 1]);
  });

  test("never gives one concurrent conversation the reply of another", async () => {
    const model = scriptedModel(({ text }) => ({ text, delayMs: 50 }));
    let prompts = ["a", "b"];
    const handle = await start(() =>
      Promise.all(prompts.map(async (each) => (await model.call(each)).text())),
    );
    expect([await handle.getResult(), await replay(handle.workflowID)]).toEqual([prompts, prompts]);
    prompts = ["b", "a"];
    await expect(replay(handle.workflowID)).rejects.toThrow(/child workflow/);
  });

  test("opens the records of format version 1", async () => {
    const records = JSON.parse(readFileSync(join(__dirname, "records-v1.json"), "utf8"));
    const model = calling(call("pay", { amount: 50 }), call("fail"));
    const handle = await start(async () => [
      await loop(model),
      await scriptedModel([faults.authentication()])
        .call("Go.")
        .catch((error) => error instanceof llm.AuthenticationError),
    ]);
    const id = handle.workflowID;
    await approve(id, (await until(() => pendingApprovals(id)))[0]!.id);
    await handle.getResult();
    await overwrite(id, records);
    expect(records).toHaveLength((await stepsOf(id)).length);
    expect([await replay(id), log]).toEqual([
      [["50", "ToolExecutionError", "Done."], true],
      ["pay 50"],
    ]);
  });
});

test("what is stored grows with the conversation, and holds no exception text", async () => {
  async function stored(rounds: number) {
    const model = scriptedModel(({ messages }) =>
      messages.length > rounds * 2
        ? "Done."
        : { toolCalls: [call("slow", { name: "x".repeat(2_000), ms: 0 }), call("fail")] },
    );
    const handle = await start(() => loop(model));
    await handle.getResult();
    return JSON.stringify(
      await query(url, "select * from dbos.operation_outputs where workflow_uuid = $1", [
        handle.workflowID,
      ]),
    );
  }
  const [short, long] = [await stored(4), await stored(40)];
  expect(long.length / short.length).toBeLessThan(10.5);
  expect(long).not.toContain("SECRET");
});

test("the app still learns why a tool failed, once", async () => {
  const causes: unknown[] = [];
  const remove = llm.use({ onToolError: (error) => causes.push((error.cause as Error).message) });
  const handle = await start(() => loop(calling(call("fail"))));
  await handle.getResult();
  await replay(handle.workflowID).finally(remove);
  expect(causes).toEqual(["SECRET"]);
});

describe("a confirmation", () => {
  test("waits for a decision on each write, from any process and in any order", async () => {
    const model = calling(
      call("pay", { amount: 50 }),
      call("pay", { amount: 5 }),
      call("pay", { amount: 60 }),
    );
    const handle = await start(() => loop(model));
    const id = handle.workflowID;
    const [first, second] = await until(() => pendingApprovals(id, client));
    expect([first, second]).toMatchObject([
      { name: "pay", args: { amount: 50 } },
      { args: { amount: 60 } },
    ]);

    expect(await deny(id, second!.id, "Too much.", client)).toBe(true);
    expect(await pendingApprovals(id)).toEqual([first]);
    await expect(approve(id, second!.id)).rejects.toThrow(/not waiting on/);
    expect(log).toEqual([]);
    await approve(id, first!.id, client);

    const expected = ["50", "5", "ToolDeniedError", "Done."];
    expect(await handle.getResult()).toEqual(expected);
    expect(model.lastRequest.toolOutputs[2]!.modelText).toContain("Too much.");
    expect(await pendingApprovals(id)).toEqual([]);
    // The rule now says otherwise of every call, and the records still hold.
    for (limit of [0, 100]) expect(await replay(id)).toEqual(expected);
    expect(log).toEqual(["pay 50", "pay 5"]);
  });

  test("does not carry over to a later call with the same id", async () => {
    const pay = (amount: number) => ({ toolCalls: [{ ...call("pay", { amount }), id: "call_0" }] });
    const handle = await start(() => loop(scriptedModel([pay(20), pay(9_000), "Done."])));
    const id = handle.workflowID;
    const [first] = await until(() => pendingApprovals(id));
    await Promise.allSettled([approve(id, first!.id), approve(id, first!.id)]);
    const second = await until(async () =>
      (await pendingApprovals(id)).find(({ args }) => args.amount === 9_000),
    );
    await deny(id, second.id);
    expect(await handle.getResult()).toEqual(["20", "ToolDeniedError", "Done."]);
  });

  test("is asked for again where a timed-out write is repeated under its key", async () => {
    const charge = llm.tool({
      name: "charge",
      parameters: { type: "object" },
      write: "confirm",
      timeoutMs: 200,
      run: (_args, ctx) => log.push(ctx.idempotencyKey) > 1 || sleep(250),
    });
    const turn = { toolCalls: [call("charge")] };
    const model = scriptedModel([turn, turn, "Done."]);
    const handle = await start(async () =>
      (await (await model.call("Go.", { tools: [charge] })).runTools()).text(),
    );
    const id = handle.workflowID;
    const [first] = await until(() => pendingApprovals(id));
    await approve(id, first!.id);
    const second = await until(async () =>
      (await pendingApprovals(id)).find((each) => each.id !== first!.id),
    );
    await approve(id, second.id);
    expect([await handle.getResult(), await replay(id), log]).toEqual([
      "Done.",
      "Done.",
      [first!.id, first!.id],
    ]);
  });

  test("does not cover other values that a replay computes", async () => {
    const parameters = z.object({ amount: z.number().transform((amount) => amount * limit) });
    const pay = llm.tool({
      name: "pay",
      parameters,
      write: "confirm",
      run: ({ amount }) => amount,
    });
    const model = calling(call("pay", { amount: 1 }));
    const handle = await start(
      async () => (await (await model.call("Go.", { tools: [pay] })).executeTools())[0]!.modelText,
    );
    const id = handle.workflowID;
    await approve(id, (await until(() => pendingApprovals(id)))[0]!.id);
    expect(await handle.getResult()).toBe("10");
    limit = 1000;
    const claim = (await stepsOf(id)).find(({ name }) => name === "toolscope.start:pay")!;
    expect(await replay(id, claim.functionID)).toContain("no longer come out as they were shown");
  });

  test("that loses a race is told so", async () => {
    const handle = await start(() => loop(calling(call("pay", { amount: 50 }))));
    const id = handle.workflowID;
    const [pending] = await until(() => pendingApprovals(id));
    const [approval, denial] = await Promise.allSettled([
      approve(id, pending!.id),
      deny(id, pending!.id),
    ]);
    await handle.getResult();
    expect([approval.status, denial.status]).toEqual(
      log.length > 0 ? ["fulfilled", "rejected"] : ["rejected", "fulfilled"],
    );
  });

  test("is also waited for by toolkit.execute", async () => {
    const handle = await start(async () => {
      const response = await calling(call("pay", { amount: 50 })).call("Go.", {
        tools: [new Bank()],
      });
      return (await response.toolkit.execute(response.toolCalls[0]!)).output;
    });
    await approve(
      handle.workflowID,
      (await until(() => pendingApprovals(handle.workflowID)))[0]!.id,
    );
    expect(await handle.getResult()).toBe(50);
  });

  test("of a workflow that does not exist says so", async () => {
    await expect(approve("nothing", "a")).rejects.toThrow(/no workflow nothing/);
  });
});

describe("a sub-agent", () => {
  const orders = [50, 60].map((amount) =>
    call("clerk", { order: JSON.stringify(call("pay", { amount })) }),
  );
  function delegating(toolCalls: ScriptedCall[]) {
    const model = scriptedModel(({ toolOutputs, text }) => {
      if (toolOutputs.length > 0) return toolOutputs.map(({ modelText }) => modelText).join();
      return { toolCalls: text === "Go." ? toolCalls : [JSON.parse(text)] };
    });
    const body = () =>
      llm.withModel(model, async () => {
        const run = (await model.call("Go.", { tools: [new Team()] })).run();
        return [(await run.finish()).text(), run.usage.totalTokens];
      });
    return { model, body };
  }
  async function approveAll(id: string, count: number) {
    for (let each = 0; each < count; each++)
      await approve(id, (await until(() => pendingApprovals(id)))[0]!.id);
  }

  test("has its own steps and waits for its approvals, and a replay runs nothing again", async () => {
    const { model, body } = delegating([...orders, call("byHand")]);
    const { workflowID: id } = await start(body);
    await approveAll(id, 2);
    const result = ["50,60,Inner.", 100];
    expect(await DBOS.getResult(id)).toEqual(result);
    const requests = model.requests.length;
    expect([await replay(id), log, model.requests.length]).toEqual([
      result,
      ["pay 50", "pay 60"],
      requests,
    ]);

    // As after a crash between the two.
    const firstEnd = (await stepsOf(id)).find(({ name }) => name === "toolscope.end:clerk")!;
    const fork = await DBOS.forkWorkflow(id, firstEnd.functionID);
    await approveAll(fork.workflowID, 1);
    expect([await fork.getResult(), log.slice(2)]).toEqual([result, ["pay 60"]]);
  });

  test("is refused if it has a time limit, which a replay could not repeat", async () => {
    const { body } = delegating([call("timed")]);
    expect(await (await start(() => body().catch(String))).getResult()).toMatch(
      /UsageError.*timeoutMs/,
    );
  });

  test.each([1, 2])("opens its records of format version %i", async (version) => {
    const file = join(__dirname, `sub-agent-records-v${version}.json`);
    const { model, body } = delegating([
      call("clerk", { order: JSON.stringify(call("fail")) }),
      call("byHand"),
    ]);
    const handle = await start(body);
    const id = handle.workflowID;
    await handle.getResult();
    const records = JSON.parse(readFileSync(file, "utf8"));
    await overwrite(id, records);
    const requests = model.requests.length;
    expect(await replay(id, records.length)).toEqual(
      version === 1 ? ["Inner.,Inner.", 0] : ['Tool "fail" failed.,Inner.', 100],
    );
    expect(model.requests).toHaveLength(requests);
  });
});

describe("a cancelled workflow", () => {
  async function cancelAndResume(id: string, cancel = true) {
    if (cancel) await DBOS.cancelWorkflow(id);
    await until(() => log.includes("ended"));
    const recorded = (await stepsOf(id)).filter(({ name }) => name.includes("tool:"));
    hang = false;
    return [recorded, await (await DBOS.resumeWorkflow(id)).getResult()];
  }
  const startHanging = (body: () => Promise<unknown>) => {
    hang = true;
    return start(() => body().finally(() => log.push("ended")));
  };

  test("stops its tools without making that their result, and runs them when resumed", async () => {
    const model = calling(call("note", { text: "a" }), call("note", { text: "b" }));
    const { workflowID } = await startHanging(() => loop(model));
    await until(() => log);
    expect(await cancelAndResume(workflowID)).toEqual([[], ["a", "b", "Done."]]);
    expect(log[2]).toBe(log[0]);
    expect(model.requests).toHaveLength(2);
  });

  test("is not a tool's failure where the tool meets the cancellation itself", async () => {
    const { workflowID } = await startHanging(() => loop(calling(call("stopped"))));
    expect(await cancelAndResume(workflowID, false)).toEqual([[], ["ran", "Done."]]);
  });

  test("stops its request", async () => {
    const model = scriptedModel([{ delayMs: 60_000 }, "Done."]);
    const { workflowID } = await startHanging(() => loop(model));
    await until(() => model.requests);
    expect(await cancelAndResume(workflowID)).toEqual([[], ["Done."]]);
  });

  test("does not repeat a confirmed write that it interrupted, or start the next", async () => {
    const model = calling(call("pay", { amount: 50 }), call("note", { text: "a" }));
    const { workflowID } = await startHanging(() => loop(model));
    await approve(workflowID, (await until(() => pendingApprovals(workflowID)))[0]!.id);
    await until(() => log);
    expect(await cancelAndResume(workflowID)).toEqual([
      [],
      ["ToolCancelledError", "ToolCancelledError", "Done."],
    ]);
    expect(model.lastRequest.toolOutputs.map(({ modelText }) => modelText)).toEqual([
      expect.stringContaining("outcome is unknown"),
      expect.stringContaining("was not started"),
    ]);
    expect(log.filter((each) => each !== "ended")).toEqual(["pay 50"]);
  });

  test("gives a call that the app made up the same key again", async () => {
    const toolCall = { type: "tool_call", id: "1", name: "note", args: '{"text":"a"}' } as const;
    const { workflowID } = await startHanging(
      async () => (await new llm.Toolkit([new Bank()]).execute(toolCall)).output,
    );
    await until(() => log);
    expect(await cancelAndResume(workflowID)).toEqual([[], "a"]);
    expect(log[2]).toBe(log[0]);
  });
});

test("outside a workflow nothing changes", async () => {
  await expect(loop(calling(call("pay", { amount: 50 })))).rejects.toThrow(
    llm.ApprovalRequiredError,
  );
  expect(await loop(calling(call("pay", { amount: 5 })))).toEqual(["5", "Done."]);
});
