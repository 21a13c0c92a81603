import { describe, expect, test } from "@jest/globals";
import { llm, tool } from "toolscope";
import type { z } from "zod";
import { execute, faultsOf, toolNamed } from "../../../test/support/tools";
import { DEFAULT_LIMIT, type Options as GeoOptions, Priority } from "./fixtures/geo";

enum Level {
  High = 3,
  Low = 1,
}
const SIZES = ["small", "medium", "large"] as const;
const PLANS = { pro: 2, free: 1, team: 3 };
interface Options {
  verbose: boolean;
}
interface Address {
  street: string;
  city: string;
  zip?: number;
}
interface Page<Item> {
  items: Item[];
  next: string | null;
}
interface Tree {
  at: Date;
  children?: Tree[];
}
type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
type Payment = { by: "card"; pan: string } | { by: "bank"; iban: string; due?: Date };
type UserId = string & { readonly __brand: "UserId" };
type DeepPartial<T> = { [Key in keyof T]?: T[Key] extends object ? DeepPartial<T[Key]> : T[Key] };
interface Nested extends ReadonlyArray<Nested | string> {}
declare const brand: unique symbol;

class Types {
  @tool deepPartial(value: DeepPartial<{ at: Date }>) {
    return value;
  }
  @tool arrayInterface(value: Nested) {
    return value;
  }
  @tool nonEmpty(value: number[] & { 0: number }) {
    return value;
  }
  @tool empty(value: never[]) {
    return value;
  }
  @tool literals(value: "zulu" | "alpha" | 10 | 2 | "2" | true) {
    return value;
  }
  @tool stringEnum(value: Priority) {
    return value;
  }
  @tool numberEnum(value: Level) {
    return value;
  }
  @tool fromTuple(value: (typeof SIZES)[number]) {
    return value;
  }
  @tool fromKeys(value: keyof typeof PLANS) {
    return value;
  }
  @tool nullable(value: number | null) {
    return value;
  }
  @tool readonlyArray(value: readonly (string | undefined)[]) {
    return value;
  }
  @tool tuple(value: readonly [name: string, age?: number, ...flags: boolean[]]) {
    return value;
  }
  @tool pair(value: [Date, number]) {
    return value;
  }
  @tool record(value: Record<string, number>) {
    return value;
  }
  @tool keyedRecord(value: Record<"x" | "y", number>) {
    return value;
  }
  @tool numberKeys(value: Record<number, string>) {
    return value;
  }
  @tool indexed(value: { total: number; [key: string]: number }) {
    return value;
  }
  @tool twoOfOneName(value: { mine: Options; theirs: GeoOptions }) {
    return value;
  }
  @tool fromPackage(value: Pick<z.core.$ZodIssueBase, "message">) {
    return value;
  }
  @tool recursive(value: Tree) {
    return value;
  }
  @tool json(value: Json) {
    return value;
  }
  @tool generic(value: Page<Options>) {
    return value;
  }
  @tool constrained<Key extends string>(value: Key) {
    return value;
  }
  @tool utilities(value: [Pick<Address, "city">, Omit<Address, "city">, Partial<Address>]) {
    return value;
  }
  @tool intersection(value: Options & { depth: number }) {
    return value;
  }
  @tool union(value: Payment) {
    return value;
  }
  @tool branded(value: [UserId, number & { [brand]: true }, Options & { [brand]: true }]) {
    return value;
  }
  @tool template(value: `${"v" | "r"}${number}.${string}`) {
    return value;
  }
  @tool upper(value: Uppercase<string>) {
    return value;
  }
  @tool anything(value: unknown) {
    return value;
  }
  @tool date(value: Date | null) {
    return value;
  }
  @tool big(value: bigint) {
    return value;
  }
  @tool url(value: URL) {
    return value;
  }
  @tool set(value: ReadonlySet<Date>) {
    return value;
  }
  @tool map(value: Map<string, Set<bigint>>) {
    return value;
  }
  @tool keyedMap(value: Map<"a" | "b", number>) {
    return value;
  }
}

const EPOCH = "1970-01-01T00:00:00.000Z";
const epoch = new Date(0);
/** Marks JSON that arrives as something else. */
class Becomes {
  constructor(
    readonly json: unknown,
    readonly value: unknown,
  ) {}
}
const becomes = (json: unknown, value: unknown) => new Becomes(json, value);

describe.each<[keyof Types, accepted: unknown[], refused: unknown[]]>([
  ["literals", ["zulu", 2, "2", true], ["10", false, null]],
  ["deepPartial", [{}, becomes({ at: EPOCH }, { at: epoch })], [{ at: {} }]],
  ["arrayInterface", [[], ["a", ["b"]]], [[1], {}]],
  ["nonEmpty", [[1]], [[]]],
  ["empty", [[]], [[1]]],
  ["stringEnum", ["low"], ["Low"]],
  ["numberEnum", [1, 3], [2, "Low"]],
  ["fromTuple", ["small"], ["tiny", 0]],
  ["nullable", [1, null], ["1", undefined]],
  ["readonlyArray", [[], ["a"]], [[1], "a", [null]]],
  ["tuple", [["a"], ["a", 1], ["a", 1, true, false]], [[], ["a", true], ["a", 1, 2]]],
  ["pair", [becomes([EPOCH, 1], [epoch, 1])], [[EPOCH], [EPOCH, 1, 2]]],
  ["record", [{}, { a: 1, constructor: 2 }], [{ a: "1" }, []]],
  ["keyedRecord", [{ x: 1, y: 2 }], [{ x: 1 }, { x: 1, y: 2, z: 3 }]],
  ["numberKeys", [{ 1: "a", "-2.5": "b" }], [{ a: "a" }, { 1: 1 }]],
  ["indexed", [{ total: 1, other: 2 }], [{ other: 2 }, { total: 1, other: "2" }]],
  [
    "twoOfOneName",
    [{ mine: { verbose: true }, theirs: { latitude: 1 } }],
    [{ mine: { verbose: true }, theirs: { verbose: true } }],
  ],
  ["fromPackage", [{ message: "a" }], [{ message: 1 }, {}]],
  [
    "recursive",
    [becomes({ at: EPOCH, children: [{ at: EPOCH }] }, { at: epoch, children: [{ at: epoch }] })],
    [{ at: EPOCH, children: [{}] }],
  ],
  ["json", [null, { a: [1, { b: null }] }], [undefined]],
  [
    "generic",
    [{ items: [{ verbose: true }], next: null }],
    [{ items: [1], next: null }, { items: [] }],
  ],
  ["constrained", ["a"], [["a"]]],
  [
    "utilities",
    [[{ city: "a" }, { street: "b" }, {}]],
    [
      [{}, { street: "b" }, {}],
      [{ city: "a" }, { street: "b", city: "a" }, {}],
    ],
  ],
  [
    "intersection",
    [{ verbose: true, depth: 1 }],
    [{ verbose: true }, { verbose: true, depth: 1, more: 1 }],
  ],
  [
    "union",
    [
      { by: "card", pan: "1" },
      becomes({ by: "bank", iban: "1", due: EPOCH }, { by: "bank", iban: "1", due: epoch }),
    ],
    [{ by: "card", iban: "1" }, { pan: "1" }],
  ],
  [
    "branded",
    [["a", 1, { verbose: true }]],
    [
      [1, 1, { verbose: true }],
      [{}, 1, { verbose: true }],
    ],
  ],
  ["template", ["v1.x", "r-2.", "v1.\n"], ["x1.a", "v.a", "v1"]],
  ["upper", ["AB 1", "É"], ["Ab", "é"]],
  ["anything", [null, 1, [{}]], [undefined]],
  [
    "date",
    [becomes(EPOCH, epoch), null],
    ["tomorrow", 0, "2027-02-30T00:00:00Z", "1998-12-31T23:59:60Z"],
  ],
  [
    "big",
    [becomes("18446744073709551617", 18446744073709551617n), becomes(-5, -5n)],
    [1.5, "1.5", "", 2 ** 60],
  ],
  [
    "url",
    [becomes("https://example.com/a", new URL("https://example.com/a"))],
    ["example.com", "http://"],
  ],
  ["set", [becomes([EPOCH], new Set([epoch]))], [[EPOCH, EPOCH], {}]],
  ["map", [becomes({ a: ["1"] }, new Map([["a", new Set([1n])]]))], [[["a", ["1"]]], { a: 1 }]],
  ["keyedMap", [becomes({ a: 1 }, new Map([["a", 1]]))], [{ c: 1 }]],
])("%s", (name, accepted, refused) => {
  test("arrives as a real value of its type", async () => {
    for (const each of accepted) {
      const { json, value } = each instanceof Becomes ? each : becomes(each, each);
      expect((await execute(new Types(), name, { value: json })).output).toEqual(value);
    }
  });

  test("refuses other values", async () => {
    for (const value of refused) {
      expect([value, (await execute(new Types(), name, { value })).error]).toEqual([
        value,
        expect.any(llm.ToolArgumentsError),
      ]);
    }
  });
});

const schemaOf = (name: keyof Types) => toolNamed(new Types(), name).parameters.properties!.value;

test("unions and enums keep their declared order", () => {
  expect(schemaOf("literals")).toEqual({ enum: ["zulu", "alpha", 10, 2, "2", true] });
  expect(schemaOf("stringEnum")).toEqual({ type: "string", enum: ["urgent", "low", "high"] });
  expect(schemaOf("numberEnum")).toEqual({
    type: "number",
    enum: [3, 1],
    description: "(3 = High, 1 = Low)",
  });
  expect(schemaOf("fromTuple")).toMatchObject({ enum: ["small", "medium", "large"] });
  expect(schemaOf("fromKeys")).toMatchObject({ enum: ["pro", "free", "team"] });
  expect(schemaOf("union")).toMatchObject({
    anyOf: [{ required: ["by", "pan"] }, { required: ["by", "iban"] }],
  });
});

test("tuples use JSON Schema 2020-12, and only recursive types use $defs", () => {
  expect(schemaOf("tuple")).toEqual({
    type: "array",
    prefixItems: [{ type: "string" }, { type: "number" }],
    items: { type: "boolean" },
    minItems: 1,
  });
  expect(schemaOf("recursive")).toEqual({ $ref: "#/$defs/Tree" });
  expect(JSON.stringify(toolNamed(new Types(), "generic").parameters)).not.toContain("$");
});

describe("parameters", () => {
  class Shapes {
    @tool destructured(id: number, { city, zip: code = 1000, ...rest }: Address) {
      return [id, city, code, rest];
    }
    @tool optionalObject({ verbose = false }: Partial<Options> = {}) {
      return verbose;
    }
    @tool rest(first: string, ...others: Date[]) {
      return [first, others];
    }
    @tool nestedRest(...rows: number[][]) {
      return rows;
    }
    @tool withThis(this: Shapes, maybe: string | undefined) {
      return maybe;
    }
    @tool defaults(
      limit = DEFAULT_LIMIT,
      priority = Priority.Low,
      text = `x`,
      timeout = -60 * 1000,
      where = { x: 1, tags: ["a"] },
      since = new Date(0),
      nonce = String(Math.random()),
    ) {
      return [limit, priority, text, timeout, where, since, typeof nonce];
    }
  }
  const shapes = new Shapes();

  test("a destructured object's fields become the tool's parameters", async () => {
    expect(toolNamed(shapes, "destructured").parameters).toMatchObject({
      properties: { zip: { default: 1000 } },
      required: ["id", "street", "city"],
    });
    expect(
      (await execute(shapes, "destructured", { id: 1, street: "a", city: "b" })).output,
    ).toEqual([1, "b", 1000, { street: "a" }]);
    expect((await execute(shapes, "optionalObject")).output).toBe(false);
  });

  test("a rest parameter is an optional list", async () => {
    expect((await execute(shapes, "rest", { first: "a", others: [EPOCH, EPOCH] })).output).toEqual([
      "a",
      [epoch, epoch],
    ]);
    expect((await execute(shapes, "rest", { first: "a" })).output).toEqual(["a", []]);
    expect((await execute(shapes, "nestedRest", { rows: [[1], [2]] })).output).toEqual([[1], [2]]);
    expect(faultsOf(await execute(shapes, "rest", { first: "a", others: EPOCH }))).toMatchObject([
      { path: "others" },
    ]);
  });

  test("`this` is no parameter, and one that takes undefined is optional", () => {
    expect(toolNamed(shapes, "withThis").parameters).toMatchObject({
      properties: { maybe: { type: "string" } },
      required: [],
    });
  });

  test("a default shows where it is a constant, and applies in any case", async () => {
    const { properties, required } = toolNamed(shapes, "defaults").parameters;
    const constants = [25, "low", "x", -60_000, { x: 1, tags: ["a"] }];
    expect(Object.values<any>(properties!).map((each) => each.default)).toEqual([
      ...constants,
      undefined,
      undefined,
    ]);
    expect(required).toEqual([]);
    expect((await execute(shapes, "defaults")).output).toEqual([...constants, epoch, "string"]);
  });
});
