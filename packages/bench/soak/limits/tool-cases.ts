import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { llm } from "toolscope";
import { MIB } from "../check.js";
import type { Turn } from "../server/dialects.js";
import {
  ANY_VALUE,
  type Cases,
  expectRefusal,
  jsonOfDepth,
  jsonOfSize,
  modelAt,
  PNG_START,
  replyWith,
} from "./case.js";

let runs = 0;

function probe(
  run: () => unknown = () => "Done.",
  parameters: llm.JsonSchema = ANY_VALUE,
): llm.RequestOptions {
  const counted = (): unknown => {
    runs++;
    return run();
  };
  return { tools: [llm.tool({ name: "probe", parameters, run: counted })] };
}

const calling = (args: string, times = 1): Turn => ({
  calls: Array.from({ length: times }, () => ["probe", args]),
});

async function outputOf(origin: string, args: string, options = probe()): Promise<llm.ToolOutput> {
  const [output] = await (await replyWith(origin, calling(args), options)).executeTools();
  return output!;
}

async function expectAccepted(origin: string, args: string): Promise<void> {
  assert.ifError((await outputOf(origin, args)).error);
}

async function expectRefused(
  origin: string,
  args: string,
  told: RegExp,
  parameters?: llm.JsonSchema,
): Promise<void> {
  const before = runs;
  const { error, modelText } = await outputOf(origin, args, probe(undefined, parameters));
  assert(runs === before, "the tool ran");
  assert(
    error instanceof llm.ToolArgumentsError && told.test(modelText),
    `the model was told: ${modelText}`,
  );
}

async function isResultSent(origin: string, result: unknown): Promise<boolean> {
  const output = await outputOf(
    origin,
    "{}",
    probe(() => result),
  );
  assert(output.result === result, "output.result is not whole");
  return !output.modelText.includes("too large");
}

function imageOfSize(bytes: number): llm.Image {
  const data = Buffer.alloc(bytes);
  data.write(PNG_START, "latin1");
  return llm.Image.fromBytes(data);
}

const STRINGS: llm.JsonSchema = {
  type: "object",
  properties: { value: { type: "array", items: { type: "string" } } },
};
const numbers = (length: number): string =>
  JSON.stringify({ value: Array.from({ length }, () => 1) });

const TREE = { $ref: "#/$defs/tree" };
const OVERLAPPING_UNION: llm.JsonSchema = {
  type: "object",
  properties: { value: TREE },
  $defs: {
    tree: { anyOf: [5, 6].map((maxItems) => ({ type: "array", items: TREE, maxItems })) },
  },
};

export const toolCases: Cases = {
  async "Arguments over 1 MiB"(origin) {
    await expectAccepted(origin, jsonOfSize(MIB));
    for (const bytes of [MIB + 1, 16 * MIB])
      await expectRefused(origin, jsonOfSize(bytes), /at most/);
  },
  async "Arguments of over 64 levels"(origin) {
    await expectAccepted(origin, jsonOfDepth(64));
    for (const levels of [65, 500_000]) await expectRefused(origin, jsonOfDepth(levels), /nested/);
  },
  async "Arguments with __proto__ or a number too large"(origin) {
    await expectRefused(origin, '{"value":{"__proto__":{}}}', /not allowed/);
    await expectRefused(origin, '{"value":1e999}', /too large/);
  },
  // The value fits the schema, so only the bound on work can refuse it.
  "Arguments that a recursive union would take long to check": (origin) =>
    expectRefused(origin, jsonOfDepth(60), /invalid/, OVERLAPPING_UNION),
  async "Over 20 faults in one call"(origin) {
    await expectRefused(origin, numbers(100), /:\n(- value.*\n){20}- and 80 more/, STRINGS);
    await expectRefused(origin, numbers(500_000), /:\n- value.*\n(?!- value)/, STRINGS);
  },
  async "Over 128 calls in one reply"(origin) {
    const outputs = await (await replyWith(origin, calling("{}", 20_000), probe())).executeTools();
    const refused = outputs.filter(({ error }) => error).length;
    assert(runs === 128 && refused === 20_000 - 128, `${runs} ran and ${refused} were refused`);
  },
  async "Over 16 tools at once"(origin) {
    let [active, most] = [0, 0];
    const overlapping = probe(async () => {
      most = Math.max(most, ++active);
      await setImmediate();
      active--;
    });
    await (await replyWith(origin, calling("{}", 128), overlapping)).executeTools();
    assert(most === 16 && runs === 128, `${runs} ran, ${most} at once`);
  },
  async "A result over 1 MiB"(origin) {
    assert(await isResultSent(origin, "x".repeat(MIB)), "1 MiB was refused");
    for (const bytes of [MIB + 1, 64 * MIB])
      assert(!(await isResultSent(origin, "x".repeat(bytes))), `${bytes} bytes were sent`);
  },
  async "Images over 20 MiB in one result"(origin) {
    assert(await isResultSent(origin, imageOfSize(20 * MIB)), "20 MiB were refused");
    const images = [imageOfSize(20 * MIB), imageOfSize(100)];
    assert(!(await isResultSent(origin, images)), "they were sent");
  },
  async "Over 50 tool rounds"(origin) {
    const response = await replyWith(origin, calling("{}"), probe());
    await expectRefusal(response.runTools(), "ToolLoopLimitError", /50 rounds/);
    assert(runs === 50, `${runs} rounds ran`);
  },
  async "Over maxTotalTokens"(origin) {
    const response = await replyWith(origin, calling("{}"), probe());
    await expectRefusal(
      response.runTools({ maxTotalTokens: 100 }),
      "TokenBudgetError",
      /of its 100/,
    );
  },
  async "Over maxMessages"(origin) {
    const history = Array.from({ length: 100_001 }, (_, index) =>
      llm.messages[index % 2 ? "assistant" : "user"](JSON.stringify({ text: String(index) })),
    );
    // The server answers with the first prompt that it is sent.
    const response = await modelAt(`${origin}/echo`).call(history, { maxMessages: 5 });
    assert(response.text() === "99996", `the oldest message sent was ${response.text()}`);
  },
};
