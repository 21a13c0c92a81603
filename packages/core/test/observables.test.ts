import { expect, test } from "@jest/globals";
import { defer, EMPTY, finalize, NEVER, of, Subject, throwError } from "rxjs";
import { llm } from "toolscope";
import { scriptedModel } from "toolscope/testing";
import { execute } from "../../../test/support/tools";

const toolOf = (run: () => unknown, options?: llm.ToolOptions) =>
  llm.tool({ parameters: { type: "object" }, run, ...(options as object), name: "work" });

test.each<[string, () => unknown, string]>([
  ["its last value", () => of(1, 2), "2"],
  ["that of an async tool too", async () => defer(async () => ({ paid: true })), '{"paid":true}'],
  ["null if it is empty", () => EMPTY, "null"],
  ["its ToolError", () => throwError(() => new llm.ToolError("Sold out.")), "Sold out."],
  ["no other error", () => throwError(() => new Error("SECRET")), 'Tool "work" failed.'],
])("an Observable is subscribed to, and the model gets %s", async (_what, run, text) => {
  expect((await execute(toolOf(run), "work")).modelText).toBe(text);
});

test("a result that only has a subscribe method is not taken for one", async () => {
  const result = { id: 1, subscribe: () => (result.id = 2) };
  await execute(
    toolOf(() => result),
    "work",
  );
  expect(result.id).toBe(1);
});

test("a read that times out is unsubscribed from", async () => {
  let isOpen = true;
  const slow = toolOf(() => NEVER.pipe(finalize(() => (isOpen = false))), { timeoutMs: 10 });
  expect((await execute(slow, "work")).error).toBeInstanceOf(llm.ToolTimeoutError);
  expect(isOpen).toBe(false);
});

test("a write that times out holds later ones back until it completes", async () => {
  const payment = new Subject();
  const tools = [toolOf(() => payment, { timeoutMs: 10, write: "idempotent" })];
  const first = await scriptedModel(() => ({ toolCalls: [{ name: "work" }] })).call("Go.", {
    tools,
  });
  const second = await first.resume(await first.executeTools());
  const outputs = await second.executeTools();
  expect(outputs[0]!.modelText).toContain("still running");
  payment.complete();
  expect((await (await second.resume(outputs)).executeTools())[0]!.error).toBeNull();
});
