import { expect, test } from "@jest/globals";
import { llm } from "toolscope";
import { execute, faultsOf } from "../../../test/support/tools";

const DRAFT_7 = "http://json-schema.org/draft-07/schema#";

async function told(schema: llm.JsonSchema, value: unknown, $defs = {}) {
  const parameters: llm.JsonSchema = { type: "object", properties: { value: schema }, $defs };
  const output = await execute(llm.tool({ name: "t", parameters, run: () => "ran" }), "t", {
    value,
  });
  return output.error ? faultsOf(output)!.map(({ message }) => message) : [];
}

test("allowed values are named behind a $ref, and under a property called $ref", async () => {
  const $defs = { link: { properties: { $ref: { enum: ["a", 1] }, kind: { const: null } } } };
  expect(await told({ $ref: "#/$defs/link" }, { $ref: "b", kind: 0 }, $defs)).toEqual([
    'must be one of ["a",1]',
    "must be null",
  ]);
});

test.each<[string, llm.JsonSchema]>([
  ["a union", { anyOf: [{ type: "string", minLength: 2 }, { type: "null" }] }],
  ["a limited text", { type: "string", maxLength: 9, anyOf: [{ minLength: 2, pattern: "a" }] }],
])("a $ref may point into a branch of %s", async (_where, held) => {
  const schema = { $ref: "#/$defs/held/anyOf/0" };
  expect(await told(schema, "ab", { held })).toEqual([]);
  expect(await told(schema, "a", { held })).toEqual(["String is too short (1 < 2)"]);
});

test("parts pasted from other schemas may keep their $schema and $id", async () => {
  const part = { $schema: DRAFT_7, $id: "#/properties/name", type: "string" } as const;
  const schema = { prefixItems: [part, { ...part, contentSchema: { $schema: DRAFT_7 } }] };
  expect(await told(schema, ["a", 1])).toEqual(["must be string, not number"]);
});

test("faults that multiply in an overlapping union take bounded work", async () => {
  const link = { $ref: "#/$defs/tree" };
  const tree = { anyOf: [{ properties: { next: link } }, { properties: { next: link, a: {} } }] };
  let value: object = Object.fromEntries(Array.from({ length: 2000 }, (_, key) => [key, 0]));
  for (let depth = 0; depth < 30; depth++) value = { next: value };
  expect(await told(link, value, { tree })).toEqual([expect.stringContaining("too intricate")]);
});
