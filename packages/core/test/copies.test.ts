import { expect, test } from "@jest/globals";
import { llm } from "toolscope";
import { type ScriptedCall, scriptedModel } from "toolscope/testing";
import { as, Bank } from "./fixtures/bank";

const COPIES = {
  spread: (toolCall: llm.ToolCall) => ({ ...toolCall }),
  JSON: (toolCall: llm.ToolCall) => JSON.parse(JSON.stringify(toolCall)) as llm.ToolCall,
  respaced: (toolCall: llm.ToolCall) => ({
    ...toolCall,
    args: JSON.stringify(JSON.parse(toolCall.args), null, 1),
  }),
};
const proposing = (toolCall: ScriptedCall) => scriptedModel(() => ({ toolCalls: [toolCall] }));
const EMAIL = { name: "email", args: { to: "a" } };

test.each(Object.entries(COPIES))("a %s copy of a call is that call", async (_kind, copy) => {
  const bank = new Bank();
  const run = ({ toolCalls }: llm.Response) => new llm.Toolkit([bank]).execute(copy(toolCalls[0]!));
  const start = (toolCall: ScriptedCall, options?: llm.RequestOptions) =>
    proposing(toolCall).call("Go.", { tools: [bank], ctx: as("ada"), ...options });

  const refused = await start(EMAIL, { authorize: () => false });
  expect((await run(refused)).error).toBeInstanceOf(llm.ToolUnauthorizedError);
  const ruledOut = await start(EMAIL, { toolChoice: "none" });
  expect((await run(ruledOut)).error).toBeInstanceOf(llm.ToolNotFoundError);

  const paused = await start({ name: "refund", args: { amount: 1 } });
  await expect(run(paused)).rejects.toThrow(llm.ApprovalRequiredError);
  paused.approve(paused.toolCalls[0]!.id);
  const output = await run(paused);
  expect([await run(paused), ...(await paused.executeTools())]).toEqual([output, output]);
  expect(bank.log).toEqual(["refund 1"]);
});

test("so is a copy that is taken while the reply streams", async () => {
  const bank = new Bank();
  const model = scriptedModel([
    { toolCalls: [EMAIL, { name: "balance", args: " ".repeat(9000) }] },
  ]);
  const stream = await model.stream("Go.", { tools: [bank], authorize: () => false });
  for await (const { type } of stream.chunkStream()) if (type === "tool_call_end_chunk") break;
  expect(stream.consumed).toBe(false);
  const output = await new llm.Toolkit([bank]).execute({ ...stream.toolCalls[0]! });
  expect([output.error?.name, bank.log]).toEqual(["ToolUnauthorizedError", []]);
});

test("a copy that could be another user's call is refused, and gets none of its output", async () => {
  const bank = new Bank();
  const start = (user: string) =>
    proposing({ ...EMAIL, id: "call_0" }).call("Go.", { tools: [bank], ctx: as(user) });
  const ada = await start("ada");
  const copy = { ...ada.toolCalls[0]! };
  const toolkit = new llm.Toolkit([bank]);
  await expect(toolkit.execute(copy, { ctx: as("ben") })).rejects.toThrow(/another context/);
  await expect(new llm.Toolkit([new Bank()]).execute(copy)).rejects.toThrow(/or service/);

  const ben = await start("ben");
  await expect(toolkit.execute(copy)).rejects.toThrow(/several responses.*toolkit\.execute/);
  expect(bank.log).toEqual([]);
  expect((await ben.toolkit.execute(copy)).result).toBe("sent");
  expect(ada.toolCalls).toEqual(ben.toolCalls);
});
