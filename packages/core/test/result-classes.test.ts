import "reflect-metadata";
import { expect, test } from "@jest/globals";
import { instanceToPlain, Transform } from "class-transformer";
import { IsString } from "class-validator";
import { tool } from "toolscope";
import { execute } from "../../../test/support/tools";

class Entity {
  id = 1;
  toJSON() {
    return instanceToPlain(this);
  }
}
class User extends Entity {
  passwordHash = "LEAK";
  /** @hidden */
  risk = "LEAK";
}
class Listed {
  id = 1;
  passwordHash = "LEAK";
  toJSON() {
    return { id: this.id, hash: this.passwordHash };
  }
}
type Public = Omit<User, "passwordHash">;
interface Profile extends Readonly<Public> {}

class Order {
  id = 1;
  get total() {
    return 5;
  }
  get lines(): Promise<string[]> {
    throw new Error("A lazy relation was loaded.");
  }
}

class Card {
  @Transform(() => "****")
  number: string | null = "LEAK";
}
class Search {
  @Transform(({ value }) => value.trim())
  @IsString()
  text!: string;
}

class Service {
  @tool omitted(): Public {
    return new User();
  }
  @tool extended(): Profile[] {
    return [new User()];
  }
  @tool renamed(): Omit<Listed, "passwordHash"> {
    return new Listed();
  }
  @tool frozen(): Readonly<Listed> {
    return Object.assign(new Listed(), { passwordHash: "h" });
  }
  @tool declaredGetter(): { id: number; total: number; lines: Promise<string[]> } {
    return new Order();
  }
  @tool classGetter() {
    return new Order();
  }
  @tool notEnumerable() {
    return Object.defineProperty({}, "id", { value: 1 }) as { id: number };
  }
  @tool row(): Card {
    return { number: "LEAK" };
  }
  @tool spread() {
    // oxlint-disable-next-line typescript/no-misused-spread -- This is the mistake under test.
    return [{ ...new Card(), isDefault: true }];
  }
  @tool emptyRow(): Card {
    return { number: null };
  }
  @tool inputRow(): Search {
    return { text: "a" };
  }
}

test.each([
  ["omitted", '{"id":1}'],
  ["extended", '[{"id":1}]'],
  ["renamed", '{"id":1}'],
  ["frozen", '{"id":1,"hash":"h"}'],
  ["declaredGetter", '{"id":1,"total":5}'],
  ["classGetter", '{"id":1}'],
  ["emptyRow", '{"number":null}'],
  ["inputRow", '{"text":"a"}'],
])("%s sends %s", async (name, modelText) => {
  expect(await execute(new Service(), name, {})).toMatchObject({ error: null, modelText });
});

test.each([
  ["notEnumerable", "not enumerable"],
  ["row", '"number", which has a @Transform'],
  ["spread", '"number", which has a @Transform'],
])("%s is refused", async (name, reason) => {
  const { error, modelText } = await execute(new Service(), name, {});
  expect(error?.message).toContain(reason);
  expect(modelText).not.toContain("LEAK");
});
