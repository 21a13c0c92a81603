import { expect, test } from "@jest/globals";
import { Transform } from "class-transformer";
import { IsOptional, Length, Matches, MaxLength } from "class-validator";
import { llm, tool } from "toolscope";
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
  const t = llm.tool({ name: "t", parameters: parameters as llm.JsonSchema, run: () => "ran" });
  const run = (value: string) => execute(t, "t", { value });
  expect(faultsOf(await run(LONG))![0]).toEqual({
    path: "value",
    message: expect.stringContaining("too long"),
  });
  expect((await run("a!")).modelText).toMatch(/must match/);
  expect((await run("a b")).result).toBe("ran");
});

// A transformed field's rules are not in its schema, since they judge what the transform gives.
class Note {
  @Transform(({ value }) => value.trim())
  @Matches(/^(\w+\s?)*$/)
  @MaxLength(12)
  title!: string;

  @Transform(({ value }) => value.trim())
  @Length(1, 12)
  @Matches(/^(\w+\s?)*$/)
  @IsOptional()
  tag?: string;
}

class Notes {
  @tool add(note: Note) {
    return note.title;
  }
  @tool edit(note: Partial<Note>) {
    return note.title;
  }
}

test.each(["add", "edit"])("class-validator's limits are too, in %s", async (name) => {
  const run = (note: object) => execute(new Notes(), name, { note });
  for (const [path, args] of Object.entries({
    title: { title: LONG },
    tag: { title: "a", tag: LONG },
  }))
    expect(faultsOf(await run(args))).toEqual([
      { path: `note.${path}`, message: expect.stringContaining("shorter than or equal to 12") },
    ]);
  expect((await run({ title: "a!" })).modelText).toMatch(/must match/);
  expect((await run({ title: " a b " })).result).toBe("a b");
});
