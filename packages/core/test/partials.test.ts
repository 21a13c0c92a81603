import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { llm } from "toolscope";
import { faults, scriptedModel } from "toolscope/testing";
import { MODELS, useVendors } from "../../../test/support/vendors";

const server = useVendors();

interface Recipe {
  title: string;
  steps: { text: string; minutes?: number }[];
  note: string | null;
}
const RECIPE = llm.format<Recipe>();
const ANYTHING = llm.format<unknown>();

async function all<Item>(items: AsyncIterable<Item>) {
  const found: Item[] = [];
  for await (const item of items) found.push(item);
  return found;
}
const partialsOf = async (format: llm.Format, text: string[]) =>
  all((await scriptedModel([{ text }]).stream("Go.", { format })).structuredStream());

test("each delta gives a new partial, with unfinished strings but not unfinished numbers", async () => {
  const partials = await partialsOf(RECIPE, [
    "``",
    "`json\n",
    "{",
    '"tit',
    'le":"So',
    'up","steps":[{"minutes":1',
    '2},{"minutes":null',
    '}],"note":null}',
    " Enjoy.",
  ]);
  const whole = { title: "Soup", steps: [{ minutes: 12 }, {}], note: null };
  expect(partials).toEqual([
    {},
    {},
    { title: "So" },
    { title: "Soup", steps: [{}] },
    { title: "Soup", steps: [{ minutes: 12 }, {}] },
    whole,
    whole,
  ]);
  expect(new Set(partials).size).toBe(partials.length);
});

test("however the JSON is cut, no partial changes later, each extends the last, and the last is whole", async () => {
  const extendsIt = (earlier: any, later: any): boolean =>
    typeof earlier === "string"
      ? later.startsWith(earlier)
      : typeof earlier === "object" && earlier !== null
        ? Object.keys(earlier).every((key) => extendsIt(earlier[key], later[key]))
        : earlier === later;
  const values = fc
    .jsonValue({ stringUnit: "grapheme" })
    .filter((each) => !JSON.stringify(each).includes("__proto__"));
  await fc.assert(
    fc.property(
      values,
      fc.iterator(fc.integer({ min: 1, max: 9 }), { minLength: Infinity }),
      fc.constantFrom(0, 2),
      async (output, sizes, indent) => {
        const json = JSON.stringify({ output }, null, indent);
        const text: string[] = [];
        for (let at = 0; at < json.length;) text.push(json.slice(at, (at += sizes.next().value)));
        const stream = await scriptedModel([{ text }]).stream("Go.", { format: ANYTHING });
        const seen: [unknown, string][] = [];
        for await (const partial of stream.structuredStream())
          seen.push([partial, JSON.stringify(partial)]);
        expect(
          seen.filter(
            ([partial, then], at) =>
              JSON.stringify(partial) !== then || (at > 0 && !extendsIt(seen[at - 1]![0], partial)),
          ),
        ).toEqual([]);
        expect(seen.at(-1)![0]).toEqual(JSON.parse(json).output);
      },
    ),
    { seed: 6, numRuns: 300 },
  );
});

test("partials are frozen, and share what is finished", async () => {
  const [first, second] = (await partialsOf(RECIPE, [
    '{"steps":[{"text":"a"}',
    ',{"text":"b',
  ])) as any[];
  expect(second.steps[0]).toBe(first.steps[0]);
  expect([first, first.steps, first.steps[0], second.steps[1]].every(Object.isFrozen)).toBe(true);
});

test.each([
  [16_000, "[", (index: number) => `${index},`, "0]}"],
  [990, "{", (index: number) => `"${index}":0,`, '"last":0}}'],
])(
  "each of %d open members gives a partial; past that they thin out, and the last is whole",
  async (limit, open, member, close) => {
    const count = limit * 2;
    const text = [
      `{"output":${open}`,
      ...Array.from({ length: count }, (_, index) => member(index)),
      close,
    ];
    const stream = await scriptedModel([{ text }]).stream("Go.", { format: ANYTHING });
    const sizes = [];
    for await (const partial of stream.structuredStream())
      sizes.push(Array.isArray(partial) ? partial.length : Object.keys(partial as object).length);
    expect(sizes.slice(0, limit - 20)).toEqual([...Array(limit - 20).keys()]);
    expect(sizes.length).toBeLessThan(limit * 1.2);
    expect(sizes.at(-1)).toBe(count + 1);
  },
);

test("broken or hostile JSON keeps the last good partial, and pollutes nothing", async () => {
  expect((await partialsOf(RECIPE, ['{"title":"a",', 'oops {"title":"b"}'])).at(-1)).toEqual({
    title: "a",
  });
  const [partial] = await partialsOf(RECIPE, ['{"__proto__":{"admin":true},"title":"a"}']);
  expect([partial, (partial as any).admin]).toEqual([{ title: "a" }, undefined]);
  expect(
    JSON.stringify(await partialsOf(ANYTHING, [`{"output":${"[".repeat(100_000)}`])).length,
  ).toBeLessThan(200);
  await fc.assert(
    fc.property(fc.array(fc.stringMatching(/^[{}[\]",:a1\\ ]{1,6}$/)), async (text) => {
      expect((await partialsOf(RECIPE, ['{"', ...text])).length).toBeGreaterThan(text.length);
    }),
    { seed: 6 },
  );
});

test.each(
  Object.values(MODELS).flatMap((id) =>
    (["strict", "tool"] as const).map((mode) => [id, mode] as const),
  ),
)("%s gives partials in %s mode", async (id, mode) => {
  const recipe = { title: "Tomato soup", steps: [{ text: "Boil" }], note: null };
  server.script(({ tools: [first] }) =>
    first ? { calls: [[first.name, recipe]] } : { text: JSON.stringify(recipe) },
  );
  const stream = await new llm.Model(id).stream("Soup?", { format: llm.format(RECIPE, { mode }) });
  expect((await all(stream.structuredStream())).at(-1)).toEqual(recipe);
  expect([
    stream.parse(),
    stream.toolCalls,
    stream.chunks.every(({ contentType }) => contentType === "text"),
  ]).toEqual([recipe, [], true]);
  expect(stream.rawStreamEvents).toEqual(expect.arrayContaining([expect.any(Object)]));
});

test("a tool call's partial arguments are for display: the tool gets the checked whole, or nothing", async () => {
  const got: unknown[] = [];
  const tools = [
    llm.tool({
      name: "save",
      parameters: { type: "object", properties: { text: { type: "string" } } },
      run: (args) => got.push(args),
    }),
  ];
  const toolCalls = [
    { name: "save", args: { text: "a long note" } },
    { name: "save", args: '{"text":"cut o' },
  ];
  const stream = await scriptedModel([{ toolCalls }]).stream("Go.", { tools });
  const partials = [];
  for await (const part of stream.streams())
    if (part.contentType === "tool_call") partials.push(await all(part.structuredStream()));
  expect(partials).toEqual([
    [{}, { text: "a long " }, { text: "a long note" }],
    [{}, { text: "cut o" }],
  ]);
  await stream.executeTools();
  expect(got).toEqual([{ text: "a long note" }]);
});

test("a stream that breaks has a partial, but no answer", async () => {
  const stream = await scriptedModel([{ text: '{"title":"So', error: faults.connection() }]).stream(
    "Go.",
    { format: RECIPE },
  );
  await expect(all(stream.structuredStream())).rejects.toThrow(llm.ConnectionError);
  expect(stream.parse({ partial: true })).toEqual({ title: "So" });
  expect(() => stream.parse()).toThrow(llm.ConnectionError);
});

test("parse needs a finished stream, and structuredStream a format", async () => {
  const stream = await scriptedModel([{ text: Array(2000).fill(" ") }]).stream("Go.", {
    format: RECIPE,
  });
  expect(() => stream.parse()).toThrow("Await stream.finish()");
  expect(stream.parse({ partial: true })).toBeNull();
  const plain = await scriptedModel(["a"]).stream("Go.");
  expect(() => plain.structuredStream()).toThrow("needs a JSON format");
});
