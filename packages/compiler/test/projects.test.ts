import { readdirSync, symlinkSync } from "node:fs";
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

describe("a generic base class in another package", () => {
  const library = {
    "src/lib/package.json": {
      name: "lib",
      main: "../../dist/lib/index.js",
      types: "../../dist/lib/index.d.ts",
    },
    "src/lib/tsconfig.json": {
      ...tsconfig({ composite: true, rootDir: ".", outDir: "../../dist/lib" }),
      include: ["."],
    },
    "src/lib/index.ts": `import { tool } from "toolscope";
      export abstract class Crud<T> { @tool take(value: T) {} }
      export class Numbers extends Crud<number> {}`,
    "src/app/main.ts": `import { llm } from "toolscope"; import { Crud } from "lib"; ${SHAPE}
      class Shapes extends Crud<Shape> {}
      console.log(JSON.stringify(new llm.Toolkit([new Shapes()]).tools[0]!.parameters.properties!.value));`,
  };
  async function create(references: object[]) {
    const project = new Project({
      ...library,
      "src/app/tsconfig.json": {
        ...tsconfig({ rootDir: ".", outDir: "../../dist/app" }),
        include: ["."],
        references,
      },
    });
    symlinkSync(project.path("src/lib"), project.path("node_modules/lib"), "junction");
    await project.output("tsc", ["-b", "src/lib"]);
    await project.output("tsc", ["-b", "src/app"]);
    await project.output("toolscope", ["build", "-p", "src/lib"]);
    await project.output("toolscope", ["build", "-p", "src/app"]);
    return project;
  }

  test("works through a project reference", async () => {
    expect(
      JSON.parse(await (await create([{ path: "../lib" }])).output("node", ["dist/app/main.js"])),
    ).toEqual(EXPECTED);
  });

  test("otherwise names the remedy", async () => {
    expect((await (await create([])).run("node", ["dist/app/main.js"])).stderr).toMatch(
      /SchemaError: .*override the method as a @tool/,
    );
  });
});

test("a bundler in watch mode sees an edit to a type, and recovers from an error in it", async () => {
  const watch = `import { writeFileSync } from "node:fs"; import { context } from "esbuild"; import toolscope from "@toolscope/compiler/esbuild";
    const edits = ["export interface Shape { run(): void }", ${JSON.stringify(SHAPE)}];
    const next = { name: "next", setup: (build) => build.onEnd(({ errors }) => {
      console.log(errors.length);
      if (edits.length > 0) writeFileSync("src/shape.ts", edits.shift());
      else setTimeout(() => watcher.dispose());
    }) };
    const watcher = await context({ entryPoints: ["src/main.ts"], outfile: "out.cjs", bundle: true, platform: "node", target: "node26", logLevel: "silent", plugins: [toolscope(), next] });
    await watcher.watch();`;
  const project = new Project(
    {
      "watch.mjs": watch,
      "tsconfig.json": tsconfig(),
      "src/shape.ts": "export interface Shape {}",
      "src/main.ts": service('import type { Shape } from "./shape";', "Shape"),
    },
    ["esbuild"],
  );
  expect(await project.output("node", ["watch.mjs"])).toBe("0\n1\n0\n");
  expect(JSON.parse(await project.output("node", ["out.cjs"]))).toEqual(EXPECTED);
});
