import "reflect-metadata";
import { describe, expect, test } from "@jest/globals";
import { Exclude, Expose, Transform, Type } from "class-transformer";
import * as rules from "class-validator";
import {
  IsEmail,
  IsInt,
  IsOptional,
  IsString,
  MaxLength,
  Min as AtLeast,
  ValidateBy,
  ValidateIf,
  ValidateNested,
} from "class-validator";
import { llm, tool } from "toolscope";
import { MODEL, useChatServer } from "../../../test/support/chat-server";
import { execute, faultsOf, toolNamed } from "../../../test/support/tools";
import type { Order } from "./fixtures/orders";

// These tests are compiled with no decorator metadata, as under tsx and esbuild.

const server = useChatServer();
const checked: unknown[] = [];

const IsFree = () =>
  ValidateBy({
    name: "isFree",
    async: true,
    validator: {
      async validate(value: string) {
        checked.push(value);
        if (value === "crash") throw new Error("db password SECRET");
        return value !== "taken";
      },
      defaultMessage: () => "is taken",
    },
  });
const Trim = () => Transform(({ value }) => value.trim());

class Seat {
  @IsFree() code!: string;
}
class Plain {
  x = 0;
  constructor(public y: number) {}
  sum() {
    return this.x + this.y;
  }
}
class Booking {
  @ValidateNested({ each: true }) bare!: Seat[];
  @ValidateNested() @Type(() => Seat) typed!: Seat;
  unmarked?: Record<string, Seat | null>;
  @Transform(({ value }) => value.toReversed()) @Type(() => Seat) reversed?: Seat[];
  either?: Plain | Seat;
  meta?: Record<string, unknown>;
  next?: Booking;
}

enum Colour {
  Red = "red",
  Blue = "blue",
}
const LONGEST = 20;

class Profile {
  /** The user's name. */
  @rules.Length(2, LONGEST) @rules.Matches(/^[a-z]+$/) name!: string;
  @IsInt() @AtLeast(18) @rules.Max(120, { message: "too old" }) age!: number;
  @IsEmail() @Trim() email!: string;
  @IsOptional() @rules.IsUUID() id!: string;
  @IsOptional() @IsInt() limit = 20;
  @rules.ArrayMaxSize(2) @MaxLength(3, { each: true }) tags: string[] = [];
  @rules.IsEnum(Colour) colour: string = Colour.Red;
  @IsString() nickname?: string | null;
  @rules.Matches(/^x/i) @IsOptional() flagged?: string;
  @ValidateIf((profile) => profile.age > 100) @rules.IsNotEmpty() secret?: string;
  @Expose({ name: "born_at" }) @rules.MinDate(new Date(0)) @IsOptional() bornAt?: Date;
  note?: string;

  @Exclude() role = "user";
  private apiKey = "SECRET";
  protected internal = 1;
  #hidden = 1;
  static count = 0;
  handler = () => this.#hidden;
  get display() {
    return this.name;
  }
  greet() {}
}

class Parent {
  @MaxLength(3) @IsFree() code!: string;
  @IsOptional() who?: string;
  @MaxLength(1) @IsOptional() loosened?: string;
}
class Child extends Parent {
  @rules.IsLowercase() override code = "a";
  @IsString() override who: string = undefined as never;
  @MaxLength(9) override loosened?: string = undefined;
}
class StrictChild extends Parent {
  @rules.IsLowercase() @MaxLength(5) override code!: string;
  @IsString() override who!: string;
}

class Desk {
  @tool book(booking: Booking) {
    return booking;
  }
  @tool plain(points: Plain[]) {
    return points;
  }
  @tool save(profile: Profile) {
    return profile;
  }
  @tool patch(changes: Partial<Profile>) {
    return changes;
  }
  @tool child(dto: Child) {
    return dto;
  }
  @tool strictChild(dto: StrictChild) {
    return dto;
  }
  @tool order(order: Order) {
    return order.lines.map((line) => line.label());
  }
  @tool spread(prefix: string, { code, ...rest }: Seat) {
    return prefix + code + JSON.stringify(rest);
  }
  @tool spreadPlain({ x, sum }: Plain) {
    return [x, typeof sum];
  }
}

const desk = new Desk();
const paths = (output: llm.ToolOutput) => faultsOf(output)?.map(({ path }) => path);

describe("a class parameter", () => {
  const seat = { code: "a" };
  const booking = { bare: [seat], typed: seat };

  test("arrives as an instance at every depth, with or without @Type", async () => {
    const given = {
      ...booking,
      unmarked: { k: seat, none: null },
      reversed: [seat, { code: "b" }],
      either: { y: 1 },
      next: booking,
    };
    const built = (await execute(desk, "book", { booking: given })).output as Booking;
    for (const each of [
      built.bare[0],
      built.typed,
      built.unmarked!.k,
      built.reversed![0],
      built.next!.bare[0],
    ])
      expect(each).toBeInstanceOf(Seat);
    expect([built.constructor, built.next!.constructor, built.either!.constructor]).toEqual([
      Booking,
      Booking,
      Plain,
    ]);
    expect(built.reversed!.map(({ code }) => code)).toEqual(["b", "a"]);
    expect(Object.hasOwn(built, "constructor")).toBe(false);
  });

  test("needs no decorators, no export and no import at run time", async () => {
    expect(
      ((await execute(desk, "plain", { points: [{ y: 2 }] })).output as Plain[])[0]!.sum(),
    ).toBe(2);
    expect((await execute(desk, "order", { order: { lines: [{ sku: "a" }] } })).output).toEqual([
      "1 a!",
    ]);
  });

  test("has its async and custom rules run once each, at every depth", async () => {
    const taken = { code: "taken" };
    checked.length = 0;
    const output = await execute(desk, "book", {
      booking: {
        bare: [seat, taken],
        typed: taken,
        unmarked: { k: taken },
        reversed: [taken],
        either: taken,
      },
    });
    expect(paths(output)).toEqual(
      ["bare[1]", "typed", "unmarked.k", "reversed[0]", "either"].map(
        (path) => `booking.${path}.code`,
      ),
    );
    expect(output.modelText).toContain("booking.typed.code: is taken");
    expect(checked).toHaveLength(6);
  });

  test("is checked against its schema first", async () => {
    expect(paths(await execute(desk, "book", { booking: { bare: [], typed: [] } }))).toEqual([
      "booking.typed",
    ]);
    expect(paths(await execute(desk, "book", { booking: { bare: [] } }))).toEqual([
      "booking.typed",
    ]);
  });

  test("keeps any key of a Record", async () => {
    const { output } = await execute(desk, "book", {
      booking: { ...booking, meta: { constructor: "x" } },
    });
    expect((output as Booking).meta).toEqual({ constructor: "x" });
  });

  test("whose rule throws does not tell the model why", async () => {
    const output = await execute(desk, "spread", { prefix: "", code: "crash" });
    expect([output.modelText, output.error!.message]).toEqual([
      'Tool "spread" failed.',
      "db password SECRET",
    ]);
  });

  test("can be destructured", async () => {
    expect((await execute(desk, "spread", { prefix: "#", code: "a" })).output).toBe("#a{}");
    expect(paths(await execute(desk, "spread", { prefix: "#", code: "taken" }))).toEqual(["code"]);
    expect((await execute(desk, "spreadPlain", { y: 1 })).output).toEqual([0, "function"]);
  });

  test("is found although it is neither exported nor used by any function", async () => {
    class Point {
      x!: number;
    }
    class Service {
      @tool take(value: Point) {
        return value;
      }
    }
    const { output } = await execute(new Service(), "take", { value: { x: 1 } });
    expect(output).toBeInstanceOf(Point);
  });

  test("that cannot be found fails before any request, with a remedy", async () => {
    const Service = (() => {
      class Unseen {
        x = 1;
      }
      return class Service {
        @tool take(value: Unseen) {}
      };
    })();
    await expect(new llm.Model(MODEL).call("Go.", { tools: [new Service()] })).rejects.toThrow(
      /"take".*class Unseen.*Export it/,
    );
    expect(server.requests).toEqual([]);
  });
});

describe("class-validator rules", () => {
  const valid = { name: "ada", age: 36, email: "ada@example.com", nickname: "a" };
  const save = (changes: object) => execute(desk, "save", { profile: { ...valid, ...changes } });

  test("show in the schema, and nothing but public fields does", () => {
    expect(toolNamed(desk, "save").parameters.properties!.profile).toEqual({
      type: "object",
      properties: {
        name: {
          type: "string",
          description: "The user's name.",
          minLength: 2,
          maxLength: 20,
          pattern: "^[a-z]+$",
        },
        age: { type: "integer", minimum: 18, maximum: 120 },
        email: { type: "string", format: "email" },
        id: { type: "string", format: "uuid" },
        limit: { type: "integer", default: 20 },
        tags: { type: "array", items: { type: "string", maxLength: 3 }, maxItems: 2, default: [] },
        colour: { type: "string", enum: ["red", "blue"], default: "red" },
        nickname: { type: "string" },
        flagged: { type: "string" },
        secret: { type: "string" },
        born_at: { type: "string", format: "date-time" },
        note: { type: "string" },
      },
      required: ["name", "age", "email", "nickname"],
      additionalProperties: false,
    });
  });

  test("let a valid value through whole, with its defaults and transforms", async () => {
    const { output } = await save({
      email: " ada@example.com ",
      limit: null,
      note: "kept",
      flagged: "X",
      born_at: "2000-01-01T00:00:00Z",
    });
    expect(output).toBeInstanceOf(Profile);
    expect(output).toMatchObject({
      email: "ada@example.com",
      limit: 20,
      note: "kept",
      role: "user",
      bornAt: new Date("2000-01-01"),
    });
  });

  test.each([
    [{ age: "36" }, "age"],
    [{ age: 17 }, "age"],
    [{ email: "ada" }, "email"],
    [{ nickname: null }, "nickname"],
    [{ flagged: "y" }, "flagged"],
    [{ age: 101 }, "secret"],
    [{ born_at: "1900-01-01T00:00:00Z" }, "born_at"],
    [{ role: "admin" }, "role"],
    [{ apiKey: "mine" }, "apiKey"],
  ])("refuse %j", async (changes, path) => {
    expect(paths(await save(changes))).toEqual([`profile.${path}`]);
  });

  test("of a mapped type are enforced", async () => {
    expect((await execute(desk, "patch", { changes: { age: 20 } })).output).toEqual({ age: 20 });
    const patch = async (changes: object) => paths(await execute(desk, "patch", { changes }));
    expect(await patch({ age: 1 })).toEqual(["changes.age"]);
    expect(await patch({ email: "a" })).toEqual(["changes.email"]);
  });

  test("are inherited, unless the child has the same rule", async () => {
    const child = (dto: object) => execute(desk, "child", { dto: { who: "a", ...dto } });
    expect((await child({ loosened: "abc" })).error).toBeNull();
    expect(paths(await child({ code: "abcdefg" }))).toEqual(["dto.code"]);
    expect(
      faultsOf(await execute(desk, "strictChild", { dto: { code: "taken", who: "a" } })),
    ).toEqual([{ path: "dto.code", message: "is taken" }]);
    expect(paths(await execute(desk, "strictChild", { dto: { code: "a" } }))).toEqual(["dto.who"]);
  });
});

test("a transform that throws refuses the arguments, and only the app learns why", async () => {
  class Csv {
    @Transform(({ value }) => JSON.parse(value)) data!: string;
  }
  const load = llm.tool(function load(csv: Csv) {
    return csv instanceof Csv;
  });
  const output = await execute(load, "load", { csv: { data: "{" } });
  expect(output.modelText).toMatch(/csv\.data: could not be read/);
  expect(String(output.error!.cause)).toMatch(/SyntaxError/);
});

describe("less usual declarations", () => {
  interface SeatLike {
    code: string;
  }
  interface Numbered extends Seat {
    row: number;
  }
  const Hidden = () => Exclude();
  class Loose {
    @ValidateNested() @Type(() => Seat) byInterface?: SeatLike;
    @ValidateNested() @Type(() => Seat) byAny?: any[];
    @Type(() => Seat) byUnknown?: unknown;
    frozen?: Readonly<Seat>;
    numbered?: Numbered;
    @Hidden() role = "user";
    @Expose({ name: "out_only", toPlainOnly: true }) outOnly?: string;
  }
  class Mailbox {
    #address = "";
    @IsEmail() get address() {
      return this.#address;
    }
    set address(value: string) {
      this.#address = value;
    }
  }
  class Service {
    @tool loose(dto: Loose) {}
    @tool mail(box: Mailbox) {
      return box.address;
    }
  }

  test("still run the class's rules", async () => {
    const taken = { code: "taken" };
    const dto = {
      byInterface: taken,
      byAny: [taken],
      byUnknown: taken,
      frozen: taken,
      numbered: { ...taken, row: 1 },
      outOnly: "a",
    };
    expect(paths(await execute(new Service(), "loose", { dto }))).toEqual(
      ["byInterface", "byAny[0]", "byUnknown", "frozen", "numbered"].map(
        (path) => `dto.${path}.code`,
      ),
    );
  });

  test("never drop a value without a word", async () => {
    expect(faultsOf(await execute(new Service(), "loose", { dto: { role: "admin" } }))).toEqual([
      { path: "dto.role", message: "cannot be set" },
    ]);
  });

  test("include a setter that has a rule", async () => {
    expect(
      (await execute(new Service(), "mail", { box: { address: "a@example.com" } })).output,
    ).toBe("a@example.com");
  });
});
