import { describe, expect, test } from "@jest/globals";
import { Exclude, Expose } from "class-transformer";
import { IsInt, Min } from "class-validator";
import * as fc from "fast-check";
import { llm, tool } from "toolscope";
import {
  calls,
  completion,
  MODEL,
  says,
  type Turn,
  useChatServer,
  wireCall,
} from "../../../test/support/chat-server";
import { execute } from "../../../test/support/tools";

const server = useChatServer();

class Line {
  @IsInt() @Min(1) qty!: number;
}
type Overlapping = { next?: Overlapping; a: 1 } | { next?: Overlapping; b: 1 };

class Target {
  received: unknown[][] = [];
  @tool weather(/** @maxLength 50 */ city: string, days: number, tags: string[] = []) {
    this.received.push([city, days, tags]);
  }
  @tool order(lines: Line[], labels?: Record<string, string>, ids?: Set<number>) {
    this.received.push([lines, labels, ids]);
  }
  @tool walk(tree: Overlapping) {}
}

// Written by hand, so that the check does not share the validator's mistakes.
const isPlain = (value: any) =>
  Object.getPrototypeOf(value) === Object.prototype && !Object.hasOwn(value, "__proto__");
const isText = (value: unknown) => typeof value === "string";
const FITS: Record<string, (...args: any[]) => boolean> = {
  weather: (city, days, tags) =>
    isText(city) &&
    city.length <= 100 &&
    Number.isFinite(days) &&
    Array.isArray(tags) &&
    tags.every(isText),
  order: (lines, labels, ids) =>
    lines.every(
      (line: Line) =>
        line instanceof Line &&
        Number.isInteger(line.qty) &&
        line.qty >= 1 &&
        Object.keys(line).length === 1,
    ) &&
    (labels === undefined || (isPlain(labels) && Object.values(labels).every(isText))) &&
    (ids === undefined || (ids instanceof Set && [...ids].every(Number.isFinite))),
};

test("of thousands of malformed and hostile calls, none gets a value outside its schema to a handler", async () => {
  const poison = fc.oneof(
    fc.json({ maxDepth: 2 }),
    fc.constantFrom(
      "null",
      "1e999",
      '"3"',
      '{"__proto__":{"polluted":1}}',
      '{"constructor":{"prototype":{"polluted":1}}}',
      '[{"qty":0}]',
      '[{"qty":1,"__proto__":{}}]',
    ),
    fc.constantFrom(
      JSON.stringify('{"__proto__":{"polluted":1}}'),
      JSON.stringify('[{"qty":1}]'),
      JSON.stringify("[1e999]"),
    ),
    fc.constantFrom(
      "[".repeat(5000) + "]".repeat(5000),
      JSON.stringify("[".repeat(5000) + "]".repeat(5000)),
      `"${"x".repeat(70_000)}"`,
      `"${"x".repeat(2 ** 20)}"`,
    ),
  );
  const VALID: Record<string, Record<string, string>> = {
    weather: { city: '"Oslo"', days: "3", tags: '["a"]' },
    order: { lines: '[{"qty":1}]', labels: '{"constructor":"a"}', ids: "[1,2]" },
  };
  const keys = fc.constantFrom(
    "city",
    "days",
    "tags",
    "lines",
    "labels",
    "ids",
    "__proto__",
    "constructor",
    "toString",
  );
  const wrappers = fc.constantFrom<(text: string) => string>(
    String,
    String,
    String,
    JSON.stringify,
    (text) => text.slice(0, -2),
    (text) => text + text,
  );
  let ran = 0;
  await fc.assert(
    fc.property(
      fc.constantFrom("weather", "order"),
      fc.array(fc.tuple(keys, poison), { maxLength: 2 }),
      wrappers,
      async (name, extra, wrap) => {
        // A repeated key replaces the earlier one.
        const text = `{${[...Object.entries(VALID[name]!), ...extra].map(([key, value]) => `"${key}":${value}`).join()}}`;
        const target = new Target();
        const output = await execute(target, name, wrap(text));
        expect(output.error?.name ?? FITS[name]!(...target.received[0]!)).toBe(
          target.received.length > 0 ? true : "ToolArgumentsError",
        );
        expect(output.modelText.length).toBeLessThan(10_000);
        ran += target.received.length;
      },
    ),
    { seed: 2027, numRuns: 5000 },
  );
  expect(ran).toBeGreaterThan(500);
  expect(({} as any).polluted).toBeUndefined();
});

test("double-encoded arguments are decoded once, where the schema has no place for a string", async () => {
  const target = new Target();
  await execute(
    target,
    "order",
    JSON.stringify(JSON.stringify({ lines: '[{"qty":1}]', labels: { a: "[1]" } })),
  );
  expect(target.received).toEqual([[[{ qty: 1 }], { a: "[1]" }, undefined]]);
  expect(
    (await execute(target, "order", { lines: JSON.stringify('[{"qty":1}]') })).error,
  ).toBeInstanceOf(llm.ToolArgumentsError);
});

// Unbounded, each of these would outlast the test's time limit many times over.
test("a large set and a deep overlapping union take bounded work", async () => {
  const ids = Array.from({ length: 140_000 }, (_, id) => id);
  expect((await execute(new Target(), "order", { lines: [], ids })).error).toBeNull();
  const nest = (depth: number) =>
    Array.from({ length: depth }).reduce((next) => ({ next, b: 1 }), { a: 1 });
  expect((await execute(new Target(), "walk", { tree: nest(8) })).error).toBeNull();
  expect((await execute(new Target(), "walk", { tree: nest(60) })).modelText).toMatch(
    /too intricate to check/,
  );
});

describe("under default settings, a loop stays safe when", () => {
  const valid = { city: "Oslo", days: 3 };
  const twice = (id: unknown) =>
    completion({ tool_calls: [wireCall("weather", valid, id), wireCall("weather", valid, id)] });
  const loop = async (turn: Turn, tools: object[]) => {
    server.script(turn, says("Done."));
    return (await new llm.Model(MODEL).call("Go.", { tools })).runTools();
  };

  test.each<[string, Turn, RegExp, number]>([
    ["the tool is unknown", calls(["nope"]), /no tool named "nope". Use one of: weather/, 0],
    ["the arguments are not JSON", calls(["weather", "{city"]), /valid JSON/, 0],
    [
      "there is an extra argument",
      calls(["weather", { ...valid, admin: true }]),
      /admin: is not declared/,
      0,
    ],
    ["a type is wrong", calls(["weather", { ...valid, days: "three" }]), /days: must be number/, 0],
    [
      "values would need coercing",
      calls(["weather", { city: null, days: "3" }]),
      /city: must be string.*days: must be number/s,
      0,
    ],
    [
      "a key is __proto__",
      calls(["weather", '{"city":"a","days":1,"__proto__":{}}']),
      /__proto__: is not allowed/,
      0,
    ],
    [
      "the limit cuts the arguments in half",
      completion({ tool_calls: [wireCall("weather", '{"city":"Os')] }, "length"),
      /cut off/,
      0,
    ],
    [
      "a server has closed a cut array",
      completion({ tool_calls: [wireCall("weather", { ...valid, tags: ["a"] })] }, "length"),
      /cut off/,
      0,
    ],
    ["a call is repeated under its id", twice("c"), /^null$/, 1],
    ["ids are empty", twice(""), /^null,null$/, 2],
  ])("%s", async (_case, turn, told, runs) => {
    const target = new Target();
    expect((await loop(turn, [target])).text()).toBe("Done.");
    expect(server.results.join()).toMatch(told);
    expect(target.received).toHaveLength(runs);
  });

  const cycle: any = {};
  cycle.self = cycle;
  test.each<[string, () => unknown, RegExp]>([
    [
      "throws a URL with a password",
      () => Promise.reject(new Error("postgres://u:pw@db")),
      /^Tool "work" failed\.$/,
    ],
    ["returns undefined", () => undefined, /^null$/],
    ["returns a bigint", () => ({ n: 1n }), /^\{"n":"1"\}$/],
    ["returns a cycle", () => cycle, /ran, but its result could not be written/],
    ["returns 10 MB", () => "x".repeat(10_000_000), /ran, but its result was too large/],
  ])("a tool %s", async (_case, run, told) => {
    expect(
      (
        await loop(calls(["work"]), [
          llm.tool({ name: "work", parameters: { type: "object" }, run }),
        ])
      ).text(),
    ).toBe("Done.");
    expect(server.results[0]).toMatch(told);
  });

  test.each<[string, Turn, object]>([
    [
      "the socket is destroyed mid-call",
      (_request, reply) =>
        void reply.write(JSON.stringify(twice("a")).slice(0, -40), () => reply.destroy()),
      { name: "ConnectionError" },
    ],
    [
      "the provider answers 429",
      (_request, reply) => reply.writeHead(429, { "retry-after": "3" }).end("{}"),
      { name: "RateLimitError", retryAfterMs: 3000 },
    ],
    [
      "a gateway answers with an HTML 502",
      (_request, reply) => reply.writeHead(502).end("<html>"),
      { name: "ServerError", retryAfterMs: null },
    ],
  ])("%s: it fails at once with a typed error, and nothing runs", async (_case, turn, error) => {
    const target = new Target();
    await expect(loop(turn, [target])).rejects.toMatchObject(error);
    expect([target.received.length, server.requests.length]).toEqual([0, 1]);
  });
});

test("a class instance in a result gives its fields, without those that @Exclude hides", async () => {
  let called = false;
  class Entity {
    @Exclude() passwordHash = "MARKER";
    @Exclude({ toClassOnly: true }) id = 1;
  }
  class User extends Entity {
    @Expose({ groups: ["admin"] }) salary = "MARKER";
    #secret = "MARKER";
    friends: unknown[] = [];
    remove = () => (called = Boolean(this.#secret));
  }
  @Exclude()
  class Opt {
    @Expose() shown = 1;
    hidden = "MARKER";
    toJSON() {
      return Object.assign({}, this);
    }
  }
  const user = Object.assign(new User(), { friends: [new Map([["best", new User()]]), new Opt()] });
  const output = await execute(
    llm.tool({ name: "work", parameters: { type: "object" }, run: () => user }),
    "work",
  );
  expect(output.modelText).toBe('{"id":1,"friends":[{"best":{"id":1,"friends":[]}},{"shown":1}]}');
  expect([output.result === user, called, JSON.stringify(output).includes("MARKER")]).toEqual([
    true,
    false,
    false,
  ]);
});
