import { readdirSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { Project, tsconfig } from "../../../test/support/project";

const service = (
  imports: string,
  type: string,
) => `import { llm, tool } from "toolscope"; ${imports}
export class Service { @tool take(value: ${type}) { return value; } }
console.log(JSON.stringify(new llm.Toolkit([new Service()]).tools[0]!.parameters.properties!.value));`;

const SHAPE = "export interface Shape { name: string | null }";
const EXPECTED = {
  type: "object",
  properties: { name: { type: ["string", "null"] } },
  required: ["name"],
  additionalProperties: false,
};
const run = async (project: Project, file = "src/main.ts") =>
  JSON.parse(await project.output("tsx", [file]));

test.each<[string, Record<string, string | object>, string]>([
  ["an empty tsconfig", { "tsconfig.json": {} }, "./shape"],
  [
    "comments, a BOM, CRLF and extends",
    {
      "tsconfig.json":
        '\uFEFF{ // Why.\r\n "extends": "./config/base", /* More. */ "include": ["src",], }',
      "config/base.json": { compilerOptions: { strict: false, paths: { "@app/*": ["../src/*"] } } },
    },
    "@app/shape",
  ],
  [
    "baseUrl",
    { "tsconfig.json": { compilerOptions: { module: "commonjs", baseUrl: "." } } },
    "src/shape",
  ],
  [
    "TypeScript 7's options and #/ imports",
    {
      "tsconfig.json": tsconfig({
        target: "es2025",
        lib: ["es2025"],
        stableTypeOrdering: true,
        types: ["*"],
      }),
      "package.json": { imports: { "#/*": "./src/*.ts" } },
    },
    "#/shape",
  ],
  [
    "a package's exports",
    {
      "tsconfig.json": {},
      "node_modules/shapes/package.json": { exports: { "./deep": { types: "./types/a.d.ts" } } },
      "node_modules/shapes/types/a.d.ts": SHAPE,
    },
    "shapes/deep",
  ],
])("types resolve with %s", async (_case, files, from) => {
  const project = new Project({
    "src/shape.ts": SHAPE,
    "src/main.ts": service(`import type { Shape } from "${from}";`, "Shape"),
    ...files,
  });
  expect(await run(project)).toEqual(EXPECTED);
});

test("global declarations and augmentations count, though nothing imports them", async () => {
  const project = new Project({
    "tsconfig.json": tsconfig(),
    "src/globals.d.ts": "interface Shape {}",
    "src/more.ts": "export {}; declare global { interface Shape { name: string | null } }",
    "src/main.ts": service("", "Shape"),
  });
  expect(await run(project)).toEqual(EXPECTED);
});

test("a file that the tsconfig leaves out still works", async () => {
  const project = new Project({
    "tsconfig.json": tsconfig(),
    "src/shape.ts": SHAPE,
    "scripts/try.ts": service('import type { Shape } from "../src/shape";', "Shape"),
  });
  expect(await run(project, "scripts/try.ts")).toEqual(EXPECTED);
});

test("project references are read in development and stamped in one build", async () => {
  const config = (name: string, references: object[]) => ({
    ...tsconfig({ composite: true, rootDir: ".", outDir: `../../dist/${name}` }),
    include: ["."],
    references,
  });
  const project = new Project({
    "tsconfig.json": { files: [], references: [{ path: "src/app" }] },
    "src/lib/tsconfig.json": config("lib", []),
    "src/lib/shape.ts":
      'import { tool } from "toolscope"; export class Shape { name!: string | null; } export class Base { @tool ping() {} }',
    "src/app/tsconfig.json": config("app", [{ path: "../lib" }]),
    "src/app/main.ts": `${service('import { Base, type Shape } from "../lib/shape";', "Shape")}
      void new llm.Toolkit([new Base(), new Service()]).execute({ type: "tool_call", id: "1", name: "take", args: '{"value":{"name":null}}' })
        .then(({ output }) => { if (output!.constructor.name !== "Shape") throw new Error("not an instance"); });`,
  });
  expect(await run(project, "src/app/main.ts")).toEqual(EXPECTED);
  await project.output("tsc", ["-b"]);
  expect(JSON.parse(await project.output("node", ["dist/app/main.js"]))).toEqual(EXPECTED);
  expect(await project.output("toolscope", ["build"])).toBe("Stamped 2 tools in 2 files.\n");
  project.deploy();
  expect(JSON.parse(await project.output("node", ["dist/app/main.js"]))).toEqual(EXPECTED);
});

describe("the cache", () => {
  const CACHE = "node_modules/.cache/toolscope";
  const create = () =>
    new Project({
      "tsconfig.json": tsconfig(),
      "src/shape.ts": SHAPE,
      "src/main.ts": service('import type { Shape } from "./shape";', "Shape"),
    });

  test("can be filled by several processes at once", async () => {
    const project = create();
    expect(await Promise.all([1, 2, 3, 4].map(() => run(project)))).toEqual(
      Array(4).fill(EXPECTED),
    );
    expect(readdirSync(project.path(CACHE))).toHaveLength(1);
  });

  test("does no harm when it is cut short or altered", async () => {
    const project = create();
    await run(project);
    const file = `${CACHE}/${readdirSync(project.path(CACHE))[0]}`;
    for (const damage of [
      (text: string) => text.slice(0, 99),
      (text: string) => text.replaceAll('"null"', '"array"'),
    ]) {
      project.write({ [file]: damage(project.read(file)) });
      expect(await run(project)).toEqual(EXPECTED);
    }
  });

  test("does no harm when it cannot be written", async () => {
    const project = create();
    // A file in the folder's place stops root too, which permissions would not.
    project.write({ "node_modules/.cache": "" });
    expect(await run(project)).toEqual(EXPECTED);
  });

  test("does not keep a failure that a new file cures", async () => {
    const project = create();
    project.remove("src/shape.ts");
    expect((await project.run("tsx", ["src/main.ts"])).stderr).toMatch(
      /src\/main\.ts:2:\d+ - error: .*Shape cannot be resolved/,
    );
    project.write({ "src/shape.ts": SHAPE });
    expect(await run(project)).toEqual(EXPECTED);
  });
});
