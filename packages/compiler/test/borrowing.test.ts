import "reflect-metadata";
import { describe, expect, test } from "@jest/globals";
import { Exclude, Expose, Transform, Type } from "class-transformer";
import { IsDefined, IsIBAN, IsOptional, IsString, ValidateBy } from "class-validator";
import * as fc from "fast-check";
import { llm, tool } from "toolscope";
import { execute, faultsOf, toolNamed } from "../../../test/support/tools";

const IBAN = "DE89370400440532013000";
const IsNot = (word: string) =>
  ValidateBy({ name: "isNot", validator: { validate: (value: string) => value.trim() !== word } });

class Payee {
  @IsIBAN() iban!: string;
  @Transform(({ value }) => value.toLowerCase()) @IsNot("admin") role: string = "user";
  @Expose({ name: "nick_name" }) @IsOptional() @IsString() nickname?: string;
  @IsDefined() reference?: string;
  @Exclude() isVerified?: boolean;
}
class Company extends Payee {
  @IsNot("evil") company!: string;
}
class Note {
  @IsNot("spam") text!: string;
  @Transform(({ value }) => value) @Type(() => Date) at?: Date;
  tag?: string;
  /** @hidden */
  author?: string = "system";
}
interface Rename extends Pick<Payee, "role"> {
  since?: Date;
}
type DeepPartial<T> = { [Key in keyof T]?: T[Key] extends object ? DeepPartial<T[Key]> : T[Key] };

/** Like NestJS's, it keeps its parent's initializers. */
const PartialType = <T>(Base: new () => T) => Base as new () => Partial<T>;
class Plan {
  seats: number = 1;
  tier: string = "free";
}
class PlanPatch extends PartialType(Plan) {
  @IsString() reason: string = "none";
}

class Payees {
  @tool patch(value: PlanPatch) {
    return value;
  }
  @tool partial(value: Partial<Payee>) {
    return value;
  }
  @tool omit(value: Omit<Payee, "role">) {
    return value;
  }
  @tool required(value: Required<Pick<Partial<Payee>, "role">>) {
    return value;
  }
  @tool both(value: Partial<Pick<Company, "iban" | "company"> & Pick<Note, "text">>) {
    return value;
  }
  @tool extended(value: Rename) {
    return value;
  }
  @tool deep(value: DeepPartial<{ payees: Payee[] }>) {
    return value;
  }
  @tool note(value: Note) {
    return value;
  }
  @tool at(value: Date) {
    return value;
  }
}
const send = (name: keyof Payees, value: unknown) => execute(new Payees(), name, { value });

describe("a mapped type of a class", () => {
  test.each<[keyof Payees, object, string[]]>([
    ["partial", { iban: "no", role: "ADMIN" }, ["value.iban", "value.role"]],
    ["partial", { isVerified: true }, ["value.isVerified"]],
    ["omit", { iban: "no", reference: "r" }, ["value.iban"]],
    ["omit", { iban: IBAN }, ["value.reference"]],
    ["required", { role: "Admin" }, ["value.role"]],
    [
      "both",
      { iban: "no", company: "evil", text: "spam" },
      ["value.company", "value.iban", "value.text"],
    ],
    ["extended", { role: "admin" }, ["value.role"]],
    ["deep", { payees: [{}, { iban: "no" }] }, ["value.payees[1].iban"]],
  ])("keeps its rules: %s (%#)", async (name, value, paths) => {
    expect(
      faultsOf(await send(name, value))
        ?.map(({ path }) => path)
        .sort(),
    ).toEqual(paths);
  });

  test("is a plain object with just the fields that were sent, transformed", async () => {
    const sent = fc.record(
      { iban: fc.constant(IBAN), role: fc.constant("Clerk"), nick_name: fc.string() },
      { requiredKeys: [] },
    );
    await fc.assert(
      fc.property(sent, async (value) => {
        const { nick_name: nickname, role, iban } = value;
        const expected = JSON.parse(JSON.stringify({ iban, role: role?.toLowerCase(), nickname }));
        expect((await send("partial", value)).output).toStrictEqual(expected);
      }),
      { seed: 12, numRuns: 30 },
    );
  });

  test("builds the fields that are its own", async () => {
    const { output } = await send("extended", { role: "A", since: "1970-01-01T00:00:00Z" });
    expect(output).toStrictEqual({ role: "a", since: new Date(0) });
  });

  test("can be destructured, and a policy sees the pattern's default", async () => {
    const seen: unknown[] = [];
    const spread = llm.tool(
      (id: number, { role = "guest", ...rest }: Partial<Payee>) => ({ role, ...rest }),
      { authorize: ({ args }) => seen.push(args) > 0 },
    );
    const call = (args: object) => execute(spread, "spread", args);
    expect((await call({ id: 1, nick_name: "n" })).output).toEqual({
      role: "guest",
      nickname: "n",
    });
    expect(seen).toStrictEqual([{ id: 1, nick_name: "n", role: "guest" }]);
    expect(faultsOf(await call({ id: 1, role: "ADMIN" }))).toMatchObject([{ path: "role" }]);
  });
});

test("an instance has no key for a field that was not sent, and a @hidden one keeps its default", async () => {
  const { output } = await send("note", { text: "a" });
  expect(Object.entries(output as Note)).toEqual([
    ["text", "a"],
    ["author", "system"],
  ]);
  expect(JSON.stringify(toolNamed(new Payees(), "note").parameters)).not.toContain("author");
});

test("a date is the instant that its text names, however that is spelled", async () => {
  const instant = fc.date({
    min: new Date("0000-01-02T00:00:00Z"),
    max: new Date("0200-01-01T00:00:00Z"),
    noInvalidDate: true,
  });
  await fc.assert(
    fc.property(
      instant,
      fc.constantFrom("T", "t", " "),
      fc.constantFrom("Z", "z", "+00:00", "000-00:00"),
      async (date, separator, zone) => {
        const text = date.toISOString().replace("T", separator).replace("Z", zone);
        expect((await send("at", text)).output).toEqual(date);
        expect((await send("note", { text: "a", at: text })).output).toMatchObject({ at: date });
      },
    ),
    { seed: 12, numRuns: 50 },
  );
});

test("a PartialType does not fill unsent fields with its parent's defaults", async () => {
  expect({ ...((await send("patch", { tier: "pro" })).output as object) }).toEqual({
    tier: "pro",
    reason: "none",
  });
  expect(JSON.stringify(toolNamed(new Payees(), "patch").parameters)).not.toContain("free");
});
