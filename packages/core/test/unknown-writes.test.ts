import { expect, test } from "@jest/globals";
import { llm } from "toolscope";
import { scriptedModel, type Turn } from "toolscope/testing";
import { sleep } from "../../../test/support/tools";

/** A charge that hangs the first time, until it is released. */
function shop() {
  const keys: string[] = [];
  let release!: () => void;
  const held = new Promise<void>((resolve) => (release = resolve));
  const charge = llm.tool({
    name: "charge",
    parameters: { type: "object", additionalProperties: true },
    write: "idempotent",
    timeoutMs: 100,
    async run({ fails }, ctx) {
      if (keys.push(ctx.idempotencyKey) === 1) await held;
      if (fails) throw new Error("Declined.");
      return "charged";
    },
  });
  const look = llm.tool({ name: "look", parameters: { type: "object" }, run: () => "looked" });
  return { keys, release, tools: [charge, look] };
}
const charges = (...list: string[]): Turn => ({
  toolCalls: list.map((args) => ({ name: "charge", args })),
});
const next = async (response: llm.AnyResponse) => response.resume(await response.executeTools());
const told = async (response: llm.AnyResponse) =>
  (await response.executeTools()).map(({ modelText }) => modelText);

test.each<[string, (response: llm.Response, tools: llm.Tool[]) => Promise<llm.AnyResponse>]>([
  ["resumed", next],
  [
    "streamed",
    async (response) =>
      response.model.resumeStream({ response, content: await response.executeTools() }),
  ],
  [
    "restored before",
    async (response, tools) => next(await llm.restore(response.save(), { tools })),
  ],
  [
    "restored after",
    async (response, tools) => llm.restore((await next(response)).save(), { tools }),
  ],
])("a later write does not start while a timed-out one runs, when %s", async (_how, goOn) => {
  const { keys, release, tools } = shop();
  const other = { toolCalls: [{ name: "charge", args: { b: 1 } }, { name: "look" }] };
  const model = scriptedModel([charges('{"a":1,"b":2}'), other, charges('{ "b": 2, "a": 1 }')]);
  const first = await model.call("Charge.", { tools });
  expect(await told(first)).toEqual([expect.stringContaining("outcome is unknown")]);

  const second = await goOn(first, tools);
  expect(await told(second)).toEqual([expect.stringContaining("still running"), "looked"]);
  const third = await next(second);
  const waiting = told(third);
  await sleep(5);
  expect(keys).toHaveLength(1);
  release();
  expect(await waiting).toEqual(["charged"]);
  expect(keys).toEqual([keys[0], keys[0]]);
});

test("only one repeat has the key, and only until one has succeeded", async () => {
  const { keys, release, tools } = shop();
  const model = scriptedModel([
    charges("{}"),
    charges('{"a":1}', "{}", "{}"),
    charges("{}"),
    "Done.",
  ]);
  const first = await model.call("Charge.", { tools });
  await first.executeTools();
  release();
  await first.runTools();
  expect(keys.map((key) => key === keys[0])).toEqual([true, false, true, false, false]);
  expect(new Set(keys).size).toBe(4);
});

test("a repeat that fails leaves the key for the next, also in a later run", async () => {
  const { keys, release, tools } = shop();
  const failing = charges('{"fails":true}');
  const first = await scriptedModel([failing, failing, "No luck.", failing]).call("Charge.", {
    tools,
  });
  await first.executeTools();
  release();
  await (await (await first.runTools()).resume("Try again.")).executeTools();
  expect(keys).toEqual(Array(3).fill(keys[0]));
});

test.each(["abort", "cancelTools"])("a write that is interrupted by %s counts too", async (how) => {
  const { keys, release, tools } = shop();
  const first = await scriptedModel(() => charges("{}")).call("Charge.", { tools });
  const user = new AbortController();
  const running = first.executeTools({ signal: user.signal });
  await sleep(5);
  if (how === "abort") user.abort();
  else first.cancelTools();
  const waiting = told(await first.resume(await running));
  await sleep(5);
  expect(keys).toHaveLength(1);
  release();
  await waiting;
  expect(keys).toEqual([keys[0], keys[0]]);
});

test("another conversation neither waits nor gets the key", async () => {
  const { keys, release, tools } = shop();
  const model = scriptedModel(() => charges("{}"));
  await told(await model.call("Charge.", { tools }));
  expect(await told(await model.call("Charge.", { tools }))).toEqual(["charged"]);
  expect(new Set(keys).size).toBe(2);
  release();
});

test("a conversation that goes on by its messages waits too, and has the key", async () => {
  const { keys, release, tools } = shop();
  const model = scriptedModel([charges("{}"), "It timed out.", charges("{}")]);
  const { messages } = await (await model.call("Charge.", { tools })).runTools();
  const waiting = told(await model.call([...messages, llm.messages.user("Again.")], { tools }));
  await sleep(5);
  expect(keys).toHaveLength(1);
  release();
  await waiting;
  expect(keys).toEqual([keys[0], keys[0]]);
});

const raise = (error: Error) => Promise.reject(error);
test.each<[string, () => unknown, boolean]>([
  ["throws", () => raise(new Error("ECONNRESET")), true],
  ["returns what cannot be written", () => new Date(Number.NaN), true],
  ["throws a ToolError", () => raise(new llm.ToolError("Declined.")), false],
])("the repeats of a write that %s", async (_what, run, keepsKey) => {
  const keys: string[] = [];
  const currency = { type: "string", default: "EUR" } as const;
  const charge = llm.tool({
    name: "charge",
    parameters: {
      type: "object",
      properties: { currency, lines: { type: "array", items: { properties: { currency } } } },
    },
    write: "idempotent",
    run: (_args, ctx) => (keys.push(ctx.idempotencyKey), run()),
  });
  const spellings = [
    '{"lines":[{}]}',
    '{"lines":[{"currency":"EUR"}],"currency":"EUR"}',
    '{"lines":[{"currency":null}],"currency":null}',
    '{"lines":[{"currency":"USD"}]}',
  ];
  const model = scriptedModel([...spellings.map((args) => charges(args)), "Done."]);
  const first = await model.call("Charge.", { tools: [charge] });
  await first.executeTools();
  await (await llm.restore(first.save(), { tools: [charge] })).runTools();
  expect(keys.map((key) => key === keys[0])).toEqual([true, keepsKey, keepsKey, false]);
});
