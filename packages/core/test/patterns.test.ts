import { expect, test } from "@jest/globals";
import { llm } from "toolscope";
import { z } from "zod";
import { execute, faultsOf } from "../../../test/support/tools";

// Trying this on the long value would not end.
const pattern = "^(\\w+\\s?)*$";
const LONG = `${"a".repeat(200)}!`;
const holding = (value: llm.JsonSchema): llm.JsonSchema => ({
  type: "object",
  properties: { value },
  $defs: { words: { type: "string", pattern }, short: { type: "string", maxLength: 12 } },
});
const words = z.string().max(12).regex(RegExp(pattern));

test.each<[string, object]>([
  ["beside it", holding({ type: "string", maxLength: 12, pattern })],
  ["with no type", holding({ maxLength: 12, pattern })],
  [
    "in another part of allOf",
    holding({ allOf: [{ type: "string", pattern }, { maxLength: 12 }] }),
  ],
  ["beside a $ref to it", holding({ $ref: "#/$defs/words", maxLength: 12 })],
  ["behind a $ref", holding({ $ref: "#/$defs/short", pattern })],
  [
    "around a union",
    holding({ type: "string", maxLength: 12, anyOf: [{ pattern }, { const: "?" }] }),
  ],
  [
    "in a branch",
    holding({ anyOf: [{ type: "string", maxLength: 12, pattern }, { type: "null" }] }),
  ],
  ["in Zod", z.object({ value: words })],
  ["in Zod, with two patterns", z.object({ value: words.regex(/a/) })],
])("a length limit %s is checked before the pattern", async (_where, parameters) => {
  const tool = llm.tool({ name: "t", parameters: parameters as llm.JsonSchema, run: () => "ran" });
  const run = (value: string) => execute(tool, "t", { value });
  expect(faultsOf(await run(LONG))![0]).toEqual({
    path: "value",
    message: expect.stringContaining("too long"),
  });
  expect((await run("a!")).modelText).toMatch(/must match/);
  expect((await run("a b")).result).toBe("ran");
});
