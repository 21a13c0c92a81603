import { Validator } from "@cfworker/json-schema";
import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { Project, tsconfig } from "../../../test/support/project";

/** A type's text, and a source of values that mostly have that type. */
interface Typed {
  text: string;
  values: fc.Arbitrary<unknown>;
}

const PRELUDE = "interface Box<T> { item: T } interface Chain<T> { head: T; tail?: Chain<T> }";
const typed = (text: string, ...values: unknown[]): Typed => ({
  text,
  values: fc.constantFrom(...values),
});

const scalars = fc.constantFrom(
  typed("string", "", "a"),
  typed("number", 0, -1.5),
  typed("boolean", true, false),
  typed("null", null),
  typed('("b" | "a")', "a", "b"),
  typed('(1 | "1" | false)', 1, "1", false),
  typed("`id-${number}`", "id-1", "id--2.5", "id-", "id-x"),
  typed("`${string}.${string}/${'a' | 'b'}`", "x.y/a", "./b", "x/a", "x.y/c"),
  typed("unknown", 1, [null], { a: 1 }),
);

type Fields = Record<string, [Typed, optional: boolean]>;

function object(fields: Fields): Typed {
  const entries = Object.entries(fields);
  return {
    text: `{ ${entries.map(([key, [{ text }, optional]]) => `${key}${optional ? "?" : ""}: ${text}`).join("; ")} }`,
    values: fc.record(Object.fromEntries(entries.map(([key, [{ values }]]) => [key, values])), {
      requiredKeys: entries.filter(([, [, optional]]) => !optional).map(([key]) => key),
    }),
  };
}

const { type: types } = fc.letrec<{ type: Typed; fields: Fields }>((tie) => ({
  fields: fc.dictionary(fc.constantFrom("a", "b", "c"), fc.tuple(tie("type"), fc.boolean()), {
    minKeys: 1,
    maxKeys: 3,
  }),
  type: fc.oneof(
    { maxDepth: 3, depthIdentifier: "type" },
    scalars,
    tie("fields").map(object),
    fc.tuple(tie("type"), fc.constantFrom("Array", "ReadonlyArray")).map(([item, kind]) => ({
      text: `${kind}<${item.text}>`,
      values: fc.array(item.values, { maxLength: 2 }),
    })),
    fc
      .tuple(tie("type"), tie("type"), fc.constantFrom("#", "(#)?", "...Array<#>"))
      .map(([first, second, form]) => ({
        text: `[${first.text}, ${form.replace("#", () => second.text)}]`,
        values: fc
          .tuple(first.values, fc.array(second.values, { maxLength: 2 }))
          .map(([head, rest]) => [head, ...rest]),
      })),
    tie("type").map((item) => ({
      text: `Record<string, ${item.text}>`,
      values: fc.dictionary(fc.constantFrom("k", "l"), item.values),
    })),
    fc.tuple(tie("type"), scalars).map(([left, right]) => ({
      text: `(${left.text} | ${right.text})`,
      values: fc.oneof(left.values, right.values),
    })),
    fc.tuple(tie("fields"), tie("fields")).map((pair) => {
      const branches = pair.map((fields, tag) =>
        object({ ...fields, kind: [typed(`"k${tag}"`, `k${tag}`), false] }),
      );
      return {
        text: `(${branches.map(({ text }) => text).join(" | ")})`,
        values: fc.oneof(...branches.map(({ values }) => values)),
      };
    }),
    fc
      .tuple(
        tie("fields"),
        tie("type"),
        fc.constantFrom("Partial<#>", "Required<#>", "Readonly<#>", 'Pick<#, "z">', 'Omit<#, "z">'),
      )
      .map(([fields, extra, form]) => {
        const whole = object({ ...fields, z: [extra, false] });
        return {
          text: form.replace("#", () => whole.text),
          values: fc.oneof(
            whole.values,
            object(fields).values,
            object({ z: [extra, false] }).values,
          ),
        };
      }),
    fc.tuple(tie("fields"), tie("type")).map(([fields, item]) => ({
      text: `(${object(fields).text} & Box<${item.text}>)`,
      values: object({ ...fields, item: [item, false] }).values,
    })),
    tie("type").map((item) => ({
      text: `Chain<${item.text}>`,
      values: object({ head: [item, false], tail: [object({ head: [item, false] }), true] }).values,
    })),
  ),
}));

/** Replaces or removes the nth value inside some JSON. */
function damage(value: unknown, position: number, replacement: unknown) {
  let seen = 0;
  return (
    JSON.stringify(value, (_key, each) => (seen++ === position ? replacement : each)) ?? "null"
  );
}

test("for generated types and values, the schema accepts just what TypeScript does", async () => {
  const seed = Number(process.env.SEED ?? 2027);
  const cases = await fc.sample(types, { seed, numRuns: 150 });
  const replacements = fc.constantFrom(undefined, null, 1, "a", true, [], {}, { stray: 1 });
  const sampling = cases.map(async ({ values }, index) =>
    (
      await fc.sample(fc.tuple(values, fc.nat(7), replacements), {
        seed: seed + index,
        numRuns: 20,
      })
    ).map((sample) => ({ index, json: damage(...sample) })),
  );
  const trials = (await Promise.all(sampling)).flat();
  const project = new Project({
    "tsconfig.json": tsconfig({ noEmit: true, types: [] }),
    "src/types.d.ts": [
      PRELUDE,
      ...cases.map(({ text }, index) => `type T${index} = ${text};`),
    ].join("\n"),
    "src/tools.ts": `import { tool } from "toolscope"; export class All { ${cases.map((_case, index) => `@tool t${index}(value: T${index}) {}`).join("\n")} }`,
    "src/values.ts": trials
      .map(({ index, json }, line) => `export const v${line}: T${index} = ${json};`)
      .join("\n"),
  });

  const [listed, compiled] = await Promise.all([
    project.output("toolscope", ["tools", "--json"]),
    project.run("tsc"),
  ]);
  const validators = JSON.parse(listed).map(
    ({ parameters }: any) => new Validator(parameters, "2020-12"),
  );
  const refusedLines = new Set(
    [...compiled.stdout.matchAll(/^src\/values\.ts\((\d+),/gm)].map(([, line]) => Number(line) - 1),
  );
  const disagreements = trials.flatMap(({ index, json }, line) => {
    const schemaAccepts = validators[index].validate({ value: JSON.parse(json) }).valid;
    return schemaAccepts === refusedLines.has(line)
      ? [{ type: cases[index]!.text, json, schemaAccepts }]
      : [];
  });

  expect(disagreements.slice(0, 5)).toEqual([]);
  expect(compiled.stdout).not.toMatch(/^src\/(types|tools)/m);
  expect(refusedLines.size / trials.length).toBeGreaterThan(0.25);
  expect(refusedLines.size / trials.length).toBeLessThan(0.75);
});
