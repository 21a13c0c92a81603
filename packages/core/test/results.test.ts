import "reflect-metadata";
import { describe, expect, test } from "@jest/globals";
import { Exclude, Expose, instanceToPlain, Transform, Type } from "class-transformer";
import * as fc from "fast-check";
import { BehaviorSubject, of } from "rxjs";
import { llm, tool } from "toolscope";
import type { z } from "zod";
import { execute } from "../../../test/support/tools";

interface PublicUser {
  id: number;
  name: string;
}
interface Tree {
  label: string;
  children: Tree[];
  parent?: Tree;
}
interface Page<Item> {
  items: Item[];
}
type Payment = { kind: "card"; last4: string } | { kind: "bank"; iban: string };

const row = { id: 1, name: "Ada", passwordHash: "LEAK" };
const ADA = '{"id":1,"name":"Ada"}';
const PNG = llm.Image.fromBytes(Buffer.from("89504e470d0a1a0a0000000d49484452", "hex"));

class Invoice {
  total = 5;
  /** @hidden */
  margin = "LEAK";
  private readonly database = "LEAK";
  protected readonly cache = "LEAK";
  constructor(private readonly key = "LEAK") {}
}
class Spreading extends Invoice {
  toJSON(): Record<string, unknown> {
    return Object.assign({ computed: 1 }, this as object);
  }
}
class Price {
  cents = 150;
  toJSON() {
    return { euros: this.cents / 100 };
  }
}
class Account {
  @Expose({ name: "account_id" }) id = 1;
  @Exclude() pin?: string = "LEAK";
  @Transform(({ value }) => `****${value.slice(-4)}`) card = "LEAK4242";
  @Expose() get label() {
    return "main";
  }
}
class Boxed {
  constructor(private readonly stored = 1) {}
  get amount() {
    return this.stored;
  }
}

/** Each tool returns whatever the test gives it, as a cast or a wider row would. */
class Typed {
  constructor(private readonly value: any) {}
  @tool user(): PublicUser {
    return this.value;
  }
  @tool async page(): Promise<Page<PublicUser | null>> {
    return this.value;
  }
  @tool inferred() {
    return { user: this.user(), count: 1 };
  }
  @tool picked(): Pick<typeof row, "id"> {
    return this.value;
  }
  @tool invoice(): Invoice {
    return this.value;
  }
  @tool spreading(): Spreading {
    return this.value;
  }
  @tool price(): Price {
    return this.value;
  }
  @tool account(): Account {
    return this.value;
  }
  @tool boxed(): Boxed {
    return this.value;
  }
  @tool payment(): Payment {
    return this.value;
  }
  @tool either(): PublicUser | { error: string; passwordHash: string } {
    return this.value;
  }
  @tool mapOr(): Map<string, string> | Record<string, number> | { error: string } {
    return this.value;
  }
  @tool deepTag(): { meta: { v: 1 }; a: string } | { meta: { v: 2 }; b: string } {
    return this.value;
  }
  @tool tagged(): ["user", PublicUser] | ["row", typeof row] {
    return this.value;
  }
  @tool tuple(): [PublicUser, { id: number }, ...{ name: string }[]] {
    return this.value;
  }
  @tool map(): ReadonlyMap<string, PublicUser> {
    return this.value;
  }
  @tool pairs(): Map<{ id: number }, PublicUser> {
    return this.value;
  }
  @tool set(): Set<PublicUser> {
    return this.value;
  }
  @tool record(): Record<string, PublicUser> {
    return this.value;
  }
  @tool prefixed(): Record<`x-${string}`, string> {
    return this.value;
  }
  @tool tree(): Tree {
    return this.value;
  }
  @tool dated(): { at: Date; n: bigint } {
    return this.value;
  }
  @tool open(): { id: number; extra: unknown; more: object } {
    return this.value;
  }
  @tool nothing(): void {
    return this.value;
  }
  @tool text(): string {
    return this.value;
  }
  @tool blank(): {} {
    return this.value;
  }
  @tool own<Row extends { id: number }>(): Row {
    return this.value;
  }
  @tool fromPackage(): Pick<z.core.$ZodIssueBase, "message"> {
    return this.value;
  }
  @tool pictures(): (llm.Image | PublicUser)[] {
    return this.value;
  }
}
const run = (name: keyof Typed, value: unknown) => execute(new Typed(value), name);

describe("the return type decides what the model sees", () => {
  const leafy = (label: string, children: object[] = []) => ({ label, children, secret: "LEAK" });
  test.each<[keyof Typed, unknown, string]>([
    ["user", row, ADA],
    ["user", Object.assign(new Invoice(), row), ADA],
    ["user", { toJSON: () => row }, ADA],
    ["user", new Error("LEAK"), "An error occurred."],
    ["page", { items: [row, null], sql: "LEAK" }, `{"items":[${ADA},null]}`],
    ["inferred", row, `{"user":${ADA},"count":1}`],
    ["picked", row, '{"id":1}'],
    ["invoice", new Invoice(), '{"total":5}'],
    ["spreading", new Spreading(), '{"computed":1,"total":5}'],
    ["price", new Price(), '{"euros":1.5}'],
    ["account", new Account(), '{"account_id":1,"card":"****4242","label":"main"}'],
    ["account", { id: 1, pin: "LEAK" }, '{"id":1}'],
    ["payment", { kind: "card", last4: "1", iban: "LEAK" }, '{"kind":"card","last4":"1"}'],
    ["payment", { kind: "cash", last4: "LEAK", iban: "LEAK" }, '{"kind":"cash"}'],
    ["either", row, ADA],
    ["mapOr", { error: "e", stack: "LEAK" }, '{"error":"e"}'],
    ["mapOr", { a: 1 }, '{"a":1}'],
    ["mapOr", new Map([["a", "b"]]), '{"a":"b"}'],
    ["deepTag", { meta: { v: 1 }, a: "a", b: "LEAK" }, '{"meta":{"v":1},"a":"a"}'],
    ["tagged", ["user", row], `["user",${ADA}]`],
    ["tuple", [row, row, row], `[${ADA},{"id":1},{"name":"Ada"}]`],
    ["map", new Map([["a", row]]), `{"a":${ADA}}`],
    ["pairs", new Map([[row, row]]), `[[{"id":1},${ADA}]]`],
    ["set", new Set([row]), `[${ADA}]`],
    ["record", { a: row }, `{"a":${ADA}}`],
    ["prefixed", { "x-a": "a", cookie: "LEAK" }, '{"x-a":"a"}'],
    ["tree", leafy("a", [leafy("b")]), '{"label":"a","children":[{"label":"b","children":[]}]}'],
    ["dated", { at: new Date(0), n: 1n }, '{"at":"1970-01-01T00:00:00.000Z","n":"1"}'],
    [
      "open",
      { ...row, extra: { a: 1 }, more: { b: 2 } },
      '{"id":1,"extra":{"a":1},"more":{"b":2}}',
    ],
    ["nothing", row, "null"],
    ["nothing", "LEAK", "null"],
    ["blank", {}, "{}"],
    ["own", row, '{"id":1}'],
    ["fromPackage", { message: "m", input: "LEAK" }, '{"message":"m"}'],
  ])("%s (%#)", async (name, value, sent) => {
    const output = await run(name, value);
    expect([output.modelText, output.error]).toEqual([sent, null]);
    expect(JSON.stringify(output)).not.toContain("LEAK");
  });

  test("also in an output that is made anew from the same result", async () => {
    const { id, name, result } = await run("user", row);
    expect(new llm.ToolOutput({ id, name, result }).modelText).toBe(ADA);
  });

  test("and the app still gets all of it", async () => {
    expect((await run("user", row)).result).toBe(row);
  });

  test("of an ORM's document, whose toJSON is generic, without its machinery", async () => {
    class Document {
      connection = { host: "LEAK" };
      toJSON<Json>(): Json {
        return { ...row, address: { city: "Graz", code: "LEAK" } } as Json;
      }
    }
    type Hydrated = Document & PublicUser & { address: { city: string } };
    const load = llm.tool(() => new Document() as Hydrated);
    expect(JSON.parse((await execute(load, "load")).modelText)).toEqual({
      id: 1,
      name: "Ada",
      address: { city: "Graz" },
    });
  });

  test.each<[keyof Typed, unknown, RegExp]>([
    ["text", row, /its return type declares none/],
    ["blank", row, /has no fields/],
    ["user", { data: row }, /none of the fields that its type declares \(id, name\)/],
    ["boxed", new Boxed(), /give it a toJSON/],
  ])("%s refuses what its type would leave empty", async (name, value, remedy) => {
    const output = await run(name, value);
    expect(output.error!.message).toMatch(remedy);
    expect(output.modelText).toMatch(/ran, but its result could not be written/);
  });

  test("beside images too", async () => {
    const output = await run("pictures", [PNG, row]);
    expect([output.modelText, output.images]).toEqual([`[${ADA}]`, [PNG]]);
    expect((await run("nothing", PNG)).images).toEqual([]);
  });

  test("a reference back to a parent is marked, and a dense web of them is refused", async () => {
    const parent: Tree = { label: "p", children: [] };
    parent.children.push({ label: "c", children: [], parent });
    expect(JSON.parse((await run("tree", parent)).modelText).children[0].parent).toBe("(circular)");
    const web: Tree[] = [];
    for (let count = 0; count < 20; count++) web.push({ label: "", children: web.slice() });
    for (const node of web) node.children = web.slice();
    expect((await run("tree", web[0])).error!.message).toMatch(/refer to each other/);
  });

  test("of a free function", async () => {
    const me = llm.tool(async (): Promise<PublicUser> => row);
    expect((await execute(me, "me")).modelText).toBe(ADA);
  });

  test("of a generic class, by the subclass that is offered", async () => {
    class Repository<Row> {
      @tool find(): Row[] {
        return [row as Row];
      }
    }
    class Users extends Repository<PublicUser> {}
    class Staff extends Users {}
    expect((await execute(new Staff(), "find")).modelText).toBe(`[${ADA}]`);
    expect((await execute(new Repository(), "find")).error!.message).toMatch(/offer a subclass/);
  });

  test("whatever else the objects hold", async () => {
    const extras = fc.dictionary(
      fc.string().map((key) => `_${key}`),
      fc.anything({ withMap: true, withBigInt: true }),
      { maxKeys: 3 },
    );
    const { tree } = fc.letrec<{ tree: [Tree, Tree] }>((tie) => ({
      tree: fc
        .tuple(
          fc.string(),
          fc.oneof({ maxDepth: 3 }, fc.constant([]), fc.array(tie("tree"), { maxLength: 3 })),
          extras,
          extras,
        )
        .map(([label, children, before, after]) => [
          { label, children: children.map(([bare]) => bare) },
          { ...before, label, children: children.map(([, wide]) => wide), ...after },
        ]),
    }));
    await fc.assert(
      fc.property(tree, async ([bare, wide]) => {
        expect((await run("tree", wide)).modelText).toBe(JSON.stringify(bare));
      }),
      { seed: 12 },
    );
  });
});

const outputOf = (result: unknown) => new llm.ToolOutput({ id: "1", name: "work", result });

describe("class-transformer", () => {
  test("gives the model what it gives the app, for any mix of decorators", async () => {
    class Inner {
      @Exclude() a: unknown;
      @Expose({ name: "inner_b" }) b: unknown;
    }
    const DECORATORS: Record<string, (key: string) => PropertyDecorator> = {
      exclude: () => Exclude(),
      excludeInput: () => Exclude({ toClassOnly: true }),
      expose: () => Expose(),
      rename: (key) => Expose({ name: `${key}_out` }),
      group: () => Expose({ groups: ["admin"] }),
      wrap: () => Transform(({ value, key }) => [key, value]),
      drop: () => Transform(() => undefined, { toPlainOnly: true }),
      input: () => Transform(() => "in", { toClassOnly: true }),
      type: () => Type(() => Inner),
    };
    const key = fc.constantFrom("a", "b", "c");
    const applied = fc.array(
      fc.tuple(fc.boolean(), key, fc.constantFrom(...Object.keys(DECORATORS))),
      { maxLength: 6 },
    );
    const inner = fc.record(
      { a: fc.integer(), b: fc.string(), c: fc.boolean() },
      { noNullPrototype: true },
    );
    const fields = fc.dictionary(
      key,
      fc.oneof(fc.string(), inner, fc.array(inner, { maxLength: 2 })),
    );
    await fc.assert(
      fc.property(applied, fc.boolean(), fields, (decorators, excludesAll, values) => {
        class Parent {}
        class Child extends Parent {}
        for (const [onParent, name, kind] of decorators)
          DECORATORS[kind]!(name)((onParent ? Parent : Child).prototype, name);
        if (excludesAll) Exclude()(Child);
        const instance = Object.assign(new Child(), values);
        const forApp = JSON.stringify(instanceToPlain(instance));
        expect(JSON.parse(outputOf(instance).modelText)).toEqual(JSON.parse(forApp));
      }),
      { seed: 12, numRuns: 300 },
    );
  });

  test("masks what a toJSON passes on, once", () => {
    class Raw extends Account {
      toJSON() {
        return Object.assign({}, this);
      }
    }
    class Serialized extends Account {
      toJSON() {
        return instanceToPlain(this);
      }
    }
    expect(outputOf(new Raw()).modelText).toBe('{"id":1,"card":"****4242"}');
    expect(outputOf(new Serialized()).modelText).toBe(outputOf(new Account()).modelText);
  });

  test("a mask that throws refuses the result", () => {
    const output = outputOf(Object.assign(new Account(), { card: 4242 }));
    expect(output.error).toBeInstanceOf(llm.ToolExecutionError);
    expect(output.modelText).not.toContain("4242");
  });
});

describe("JSON loses nothing silently", () => {
  class Money {
    #cents = 1999;
    get cents() {
      return this.#cents;
    }
  }
  class Sealed {
    #text = "a";
    toString() {
      return this.#text;
    }
  }
  test.each<[unknown, RegExp]>([
    [{ total: new Money() }, /a Money.*toJSON/],
    [[new Sealed()], /a Sealed/],
    [{ later: of(1) }, /Observable/],
    [{ now: new BehaviorSubject(1) }, /Observable/],
    [{ stream: { async *[Symbol.asyncIterator]() {}, close() {} } }, /iterator or a stream/],
    [() => 1, /a function/],
    [{ at: new Date(Number.NaN) }, /invalid Date/],
  ])("a value that it cannot hold is refused (%#)", (value, remedy) => {
    expect(outputOf(value).error!.message).toMatch(remedy);
  });

  test("a Map keeps its order, in the saved form too", async () => {
    const keys = fc.uniqueArray(
      fc.oneof(fc.nat(99).map(String), fc.constantFrom("a", "__proto__", "toJSON")),
    );
    await fc.assert(
      fc.property(keys, (order) => {
        const output = outputOf(new Map(order.map((key) => [key, 0])));
        const text = `{${order.map((key) => `"${key}":0`).join()}}`;
        expect(output.modelText).toBe(text);
        expect(new llm.ToolOutput(JSON.parse(JSON.stringify(output))).modelText).toBe(text);
      }),
      { seed: 12 },
    );
  });

  test("plain data is written as JSON.stringify writes it", async () => {
    await fc.assert(
      fc.property(fc.json(), (json) => {
        const value = [JSON.parse(json)];
        expect(outputOf(value).modelText).toBe(JSON.stringify(value));
      }),
      { seed: 12 },
    );
  });
});
