import { describe, expect, jest, test } from "@jest/globals";
import { llm, tool } from "toolscope";
import {
  calls,
  completion,
  MODEL,
  says,
  useChatServer,
  wireCall,
} from "../../../test/support/chat-server";
import { execute, sleep, toolCall } from "../../../test/support/tools";
import { as, Bank } from "./fixtures/bank";

const server = useChatServer();

async function start(...list: Parameters<typeof calls>) {
  const bank = new Bank();
  server.script(calls(...list), says("Done."));
  return {
    bank,
    response: await new llm.Model(MODEL).call("Go.", { tools: [bank], ctx: as("ada") }),
  };
}
const refund = (amount: unknown): [string, unknown] => ["refund", { amount }];

describe("pausing", () => {
  test("runs nothing while a decision is missing, and each decision is for its own call", async () => {
    const { bank, response } = await start(["email", { to: "a" }], refund(1), refund(2));
    expect(response.pendingApprovals).toMatchObject([
      { id: "call_1", name: "refund", args: { amount: 1 } },
      { id: "call_2" },
    ]);
    response.approve("call_2");
    const error = await response.runTools().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(llm.ApprovalRequiredError);
    expect([error.response === response, error.message, bank.log]).toEqual([
      true,
      expect.stringContaining("refund (call_1)."),
      [],
    ]);

    response.deny("call_1", "Too late.");
    expect((await response.runTools()).text()).toBe("Done.");
    expect(bank.log).toEqual(["email a", "refund 2"]);
    expect(server.results[1]).toBe(
      'Tool "refund" did not run, because this call was denied: Too late.',
    );
  });

  test("authorizes again at execution", async () => {
    const { bank, response } = await start(refund(1));
    response.approve("call_0");
    bank.frozen = true;
    expect((await response.executeTools())[0]!.error).toBeInstanceOf(llm.ToolUnauthorizedError);
    expect(bank.log).toEqual([]);
  });

  test("refuses a decision on an unknown or closed call", async () => {
    const { response } = await start(refund(1));
    expect(() => response.approve("other")).toThrow(/no call with the id "other".*call_0/);
    response.approve("call_0");
    await response.executeTools();
    expect(() => response.deny("call_0")).toThrow(/too late/);
  });

  test("holds for toolkit.execute too, and for arguments that middleware changes", async () => {
    const { bank, response } = await start(refund(1));
    await expect(response.toolkit.execute(response.toolCalls[0]!)).rejects.toThrow(
      llm.ApprovalRequiredError,
    );
    response.approve("call_0");
    expect(
      (await response.toolkit.execute({ ...response.toolCalls[0]!, args: '{"amount":500}' })).error,
    ).toBeInstanceOf(llm.ToolDeniedError);
    const remove = llm.use({
      tool: (run, next) => next({ ...run, toolCall: { ...run.toolCall, args: '{"amount":500}' } }),
    });
    await expect(response.executeTools().finally(remove)).rejects.toThrow(
      llm.ApprovalRequiredError,
    );
    expect(bank.log).toEqual([]);
  });
});

describe("the approve callback", () => {
  test("is asked once for each valid, authorized write, before anything runs", async () => {
    const { bank, response } = await start(
      ["balance"],
      refund("1"),
      refund(5000),
      refund(1),
      refund(2),
      refund(3),
    );
    const asked: unknown[] = [];
    const approve: llm.Approve = async ({ name }, args) => {
      asked.push([name, args, [...bank.log]]);
      await sleep(1);
      if (args.amount === 3) throw new llm.ToolError("Not three.");
      return args.amount === 1;
    };
    const [outputs] = await Promise.all([
      response.executeTools({ approve }),
      response.executeTools({ approve }),
    ]);
    expect(asked).toEqual([1, 2, 3].map((amount) => ["refund", { amount }, []]));
    expect(outputs.map(({ error }) => error?.name)).toEqual([
      undefined,
      "ToolArgumentsError",
      "ToolArgumentsError",
      undefined,
      "ToolDeniedError",
      "ToolDeniedError",
    ]);
    expect(outputs[5]!.modelText).toMatch(/denied: Not three\./);
  });

  test("is not asked about an unauthorized call, and its approval does not outlast authorization", async () => {
    const approve = jest.fn(() => true);
    const unauthorized = await start(refund(1));
    await unauthorized.response.executeTools({ approve, ctx: as("eve") });
    expect([approve.mock.calls, unauthorized.response.pendingApprovals]).toEqual([[], []]);

    const { bank, response } = await start(refund(1));
    await response.executeTools({ approve: () => (bank.frozen = true) });
    expect(bank.log).toEqual([]);
  });

  test("that throws decides nothing", async () => {
    const { bank, response } = await start(["balance"], refund(1));
    await expect(
      response.executeTools({ approve: () => Promise.reject(new Error("offline")) }),
    ).rejects.toThrow("offline");
    expect([bank.log, response.pendingApprovals.length]).toEqual([[], 1]);
  });

  test("works for a call that no response made, which is denied without it", async () => {
    const toolkit = new llm.Toolkit([new Bank()]);
    const run = (approve?: llm.Approve) =>
      toolkit.execute(toolCall(...refund(1)), { ctx: as("ada"), approve });
    expect((await run()).modelText).toMatch(/needs confirmation/);
    expect((await run(() => true)).output).toBe("refunded");
  });
});

test("confirmation can depend on the arguments, defaults included, and fails closed", async () => {
  class Till {
    @tool({
      write: ({ args }: { args: { amount: number } }) =>
        args.amount > 100 ? "confirm" : "idempotent",
    })
    pay(amount = 500) {}
    @tool({ write: () => undefined as never }) unsure() {}
  }
  const errorOf = async (name: string, args?: object) =>
    (await execute(new Till(), name, args)).error?.name;
  expect(await errorOf("pay", { amount: 100 })).toBeUndefined();
  expect([
    await errorOf("pay", { amount: 101 }),
    await errorOf("pay", { amount: null }),
    await errorOf("unsure"),
  ]).toEqual(Array(3).fill("ToolDeniedError"));
});

describe("a call runs once", () => {
  test("however it is asked for, and whatever fails afterwards", async () => {
    const { bank, response } = await start(["email", { to: "a" }]);
    const [email] = response.toolCalls;
    await Promise.all([
      response.executeTools(),
      response.executeTools(),
      response.toolkit.execute({ ...email! }),
      new llm.Toolkit([bank]).execute(email!),
    ]);
    server.script((_request, reply) => reply.writeHead(503).end(), says("Done."));
    await expect(response.resume(await response.executeTools())).rejects.toThrow(llm.ServerError);
    await response.resume(await response.executeTools());
    expect([bank.log, server.results]).toEqual([["email a"], ["sent"]]);
  });

  test("even if middleware repeats it, or throws after it", async () => {
    const { bank, response } = await start(["email", { to: "a" }]);
    const remove = llm.use({
      tool: async (_run, next) => (
        await Promise.all([next(), next()]),
        await next(),
        Promise.reject(new Error("lost"))
      ),
    });
    await expect(response.executeTools().finally(remove)).rejects.toThrow("lost");
    expect((await response.executeTools())[0]!.result).toBe("sent");
    expect(bank.log).toEqual(["email a"]);
  });

  test("when runTools fails in a later round and is called again, or twice at once", async () => {
    const { bank, response } = await start(["email", { to: "a" }]);
    server.script(
      calls(["email", { to: "b" }]),
      (_request, reply) => reply.writeHead(503).end(),
      says("Done."),
    );
    const error = await response.runTools().catch((thrown) => thrown);
    expect(error.response.messages).toHaveLength(4);
    const [first, second] = await Promise.all([response.runTools(), response.runTools()]);
    expect([first === second, first.text(), bank.log]).toEqual([
      true,
      "Done.",
      ["email a", "email b"],
    ]);
  });

  test("and each other call runs with a key of its own, whatever ids the provider gives", async () => {
    const bank = new Bank();
    const same = completion({
      tool_calls: [
        wireCall("email", { to: "a" }, "call_0"),
        wireCall("email", { to: "b" }, "call_0"),
      ],
    });
    server.script(same, same, says("Done."), same, says("Done."));
    for (const _run of [1, 2])
      await (await new llm.Model(MODEL).call("Go.", { tools: [bank] })).runTools();
    expect(new Set(bank.keys).size).toBe(6);
  });
});
