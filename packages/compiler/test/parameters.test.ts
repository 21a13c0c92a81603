import { expect, test } from "@jest/globals";
import { tool } from "toolscope";
import { Project, tsconfig } from "../../../test/support/project";
import { execute, faultsOf } from "../../../test/support/tools";

const LEGACY = tsconfig({ experimentalDecorators: true });

/** The signature that is stamped for the method `m` of a class. */
async function stamped(files: Record<string, string>, packages: string[] = []) {
  const project = new Project({ "tsconfig.json": LEGACY, ...files }, packages);
  await project.output("tsc");
  await project.output("toolscope", ["build"]);
  const print = 'JSON.stringify(require("./dist/a.js").A["toolscope:signature"]("m"))';
  return JSON.parse(await project.output("node", ["--no-warnings", "-p", print]));
}

test("a parameter with a Nest decorator is not offered, whatever its type", async () => {
  const { bindings, parameters } = await stamped(
    {
      "src/user.ts":
        'import { createParamDecorator } from "@nestjs/common"; export const User = createParamDecorator(() => 1);',
      "src/wrapped.ts": 'import { User } from "./user"; export const UserId = () => User("id");',
      "src/logged.ts": "export const Logged: ParameterDecorator = () => {};",
      "src/a.ts": `import * as nest from "@nestjs/common";
        import type { IncomingMessage } from "node:http";
        import { llm, tool } from "toolscope";
        import { Logged } from "./logged";
        import { UserId } from "./wrapped";
        export class A {
          @tool m(@nest.Req() request: IncomingMessage, ctx: llm.Context, @UserId() id: string, @Logged text: string) {}
        }`,
    },
    ["@nestjs"],
  );
  expect(bindings).toEqual([
    { kind: "injected", name: "request" },
    { kind: "context" },
    { kind: "injected", name: "id" },
    { kind: "named", name: "text" },
  ]);
  expect(Object.keys(parameters.properties)).toEqual(["text"]);
});

test("the defaults that only the method can fill in are listed", async () => {
  const { computedDefaults } = await stamped({
    "src/a.ts": `import { tool } from "toolscope";
      const LIMIT = 5;
      export class A {
        total = 1;
        @tool m(a = LIMIT * 2, b: string | null = null, c = this.total, d: string[] = [], { e = Date.now(), f = true }: { e?: number; f?: boolean }) {}
      }`,
  });
  expect(computedDefaults).toEqual(["c", "d", "e"]);
});

test("check refuses a policy on a computed default, and a required parameter that is hidden", async () => {
  const { code, stderr } = await new Project({
    "tsconfig.json": tsconfig(),
    "src/a.ts": `import { tool } from "toolscope";
      export class A {
        @tool({ authorize: ({ args }: { args: { n?: number } }) => !args.n }) pay(n = Math.random()) {}
        @tool ask(/** @hidden */ user: string) {}
      }`,
  }).run("toolscope", ["check"]);
  expect(code).toBe(1);
  expect(stderr).toMatch(
    /a\.ts:3.*authorize expects args\.n, whose default is computed.*Make the parameter required/,
  );
  expect(stderr).toMatch(/a\.ts:4.*"user": it is @hidden.*Make it optional/);
});

test("the model cannot set a @hidden parameter", async () => {
  class Search {
    /** @param limit For the app's own calls. @hidden */
    @tool find(limit = 10, text?: string) {
      return [limit, text];
    }
  }
  expect((await execute(new Search(), "find", { text: "a" })).output).toEqual([10, "a"]);
  expect(faultsOf(await execute(new Search(), "find", { limit: 99 }))).toMatchObject([
    { path: "limit" },
  ]);
});
