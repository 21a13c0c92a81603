import { utimesSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { Project, tsconfig } from "../../../test/support/project";

const SERVICE = `
import { llm, tool, tool as renamed } from "toolscope";
import type { Place } from "./place.js";

export class Base {
  #greeting = "Hello";
  /**
   * Greets: 'quoted', "double", \\back, \${x}, </script>, a\u2028b and //# sourceMappingURL=x
   * @param name Who.
   */
  @tool greet(name: string, times = 2) { return \`\${this.#greeting} \${name}\`.repeat(times); }
}
export class Service extends Base {
  @renamed({ name: "go" }) async travel(to: Place) { return to; }
  @tool static version() { return 1; }
}
/** Roots. */
export const sqrt = renamed(function sqrt(n: number) { return Math.sqrt(n); }); export const fail = () => new Error().stack;
export const twice = llm.tool((text: string) => text + text, { strict: false },);
`;

const MAIN = `
import { llm } from "toolscope";
import { Service, sqrt, twice, fail } from "./service.js";
const toolkit = new llm.Toolkit([new Service(), Service, sqrt, twice]);
void toolkit.execute({ type: "tool_call", id: "1", name: "greet", args: '{"name":"A"}' }).then(({ result }) =>
  console.log(JSON.stringify({ tools: toolkit.tools, result, at: fail()?.match(/service\\.ts:\\d+:\\d+/)?.[0] })),
);
`;

const sources = {
  "src/place.ts": "export interface Place { city: string }",
  "src/service.ts": SERVICE,
  "src/main.ts": MAIN,
};

const object = (properties: object, required: string[]) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});
const EXPECTED = {
  result: "Hello AHello A",
  tools: [
    {
      name: "greet",
      description:
        "Greets: 'quoted', \"double\", \\back, ${x}, </script>, a\u2028b and //# sourceMappingURL=x",
      parameters: object(
        { name: { type: "string", description: "Who." }, times: { type: "number", default: 2 } },
        ["name"],
      ),
    },
    {
      name: "go",
      parameters: object({ to: object({ city: { type: "string" } }, ["city"]) }, ["to"]),
    },
    { name: "version", parameters: object({}, []) },
    { name: "sqrt", description: "Roots.", parameters: object({ n: { type: "number" } }, ["n"]) },
    { name: "twice", strict: false, parameters: object({ text: { type: "string" } }, ["text"]) },
  ],
};

const runBuilt = async (project: Project) =>
  JSON.parse(await project.output("node", ["--enable-source-maps", "dist/main.js"]));

describe.each([
  ["commonjs", { experimentalDecorators: true, emitDecoratorMetadata: true, sourceMap: true }],
  ["commonjs", { target: "es2016", lib: ["es2022"] }],
  ["module", { experimentalDecorators: true }],
  ["module", { inlineSourceMap: true }],
])("a %s project with %j", (type, options) => {
  test("has the same tools under tsx, after tsc, and stamped with no sources or compiler", async () => {
    const project = new Project({
      ...sources,
      "package.json": { type },
      "tsconfig.json": tsconfig(options),
    });
    expect(JSON.parse(await project.output("tsx", ["src/main.ts"]))).toMatchObject(EXPECTED);

    await project.output("tsc");
    expect(JSON.parse(await project.output("node", ["dist/main.js"]))).toMatchObject(EXPECTED);
    const unstamped = await runBuilt(project);

    expect(await project.output("toolscope", ["build"])).toBe("Stamped 5 tools in 1 file.\n");
    const stamped = project.read("dist/service.js");
    await project.output("toolscope", ["build", "-p", "."]);
    expect(project.read("dist/service.js")).toBe(stamped);

    project.deploy();
    expect(await runBuilt(project)).toEqual(unstamped);
  });
});

test("unstamped output with no compiler names the remedy", async () => {
  const project = new Project({ ...sources, "tsconfig.json": tsconfig() });
  await project.output("tsc");
  project.deploy();
  expect((await project.run("node", ["dist/main.js"])).stderr).toMatch(
    /SchemaError: Tool Base\.greet has no schema.*Run `toolscope build`/,
  );
});

test("unstamped output with no sources names the remedy", async () => {
  const project = new Project({ ...sources, "tsconfig.json": tsconfig() });
  await project.output("tsc");
  project.remove("src");
  expect((await project.run("node", ["dist/main.js"])).stderr).toMatch(
    /has no schema.*Run `toolscope build`/,
  );
});

test("output that is missing, or older than its source, is refused", async () => {
  const project = new Project({ ...sources, "tsconfig.json": tsconfig({ incremental: true }) });
  expect(await project.run("toolscope", ["build"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/src\/service\.ts:\d+:\d+ - error: .*Run tsc first/),
  });

  await project.output("tsc");
  project.write({
    "src/service.ts": SERVICE.replace("name: string, times = 2", "times: number, name: string"),
  });
  expect((await project.run("toolscope", ["build"])).stderr).toMatch(
    /dist\/service\.js does not match its source/,
  );
  expect((await project.run("node", ["dist/main.js"])).stderr).toMatch(/does not match its source/);
});

test("output is refused if only a type has changed since, or if Node could not run it", async () => {
  const project = new Project({ ...sources, "tsconfig.json": tsconfig() });
  await project.output("tsc");
  project.write({ "src/service.ts": SERVICE.replace("name: string", "name: number") });
  expect((await project.run("toolscope", ["build"])).stderr).toMatch(/does not match its source/);
  await project.output("tsc", ["--target", "esnext"]);
  expect((await project.run("toolscope", ["build"])).stderr).toMatch(
    /still has decorators.*es2022/,
  );
});

test("a missing or broken tsconfig is named", async () => {
  const project = new Project({});
  expect((await project.run("toolscope", ["build"])).stderr).toMatch(
    /There is no .*tsconfig\.json.*-p/,
  );
  project.write({ "tsconfig.json": '{ "extends": "./absent.json" ' });
  expect((await project.run("toolscope", ["build"])).stderr).toMatch(
    /tsconfig\.json cannot be read/,
  );
});

test("a build reports every problem together, and stamps nothing", async () => {
  const broken = `import { tool } from "toolscope";
import type { Gone } from "./gone.js";
export class Broken {
  @tool a(callback: () => void) {}
  @tool b(thing: Gone, key: symbol) {}
}`;
  const project = new Project({ ...sources, "src/broken.ts": broken, "tsconfig.json": tsconfig() });
  await project.run("tsc");
  const before = project.read("dist/service.js");
  const { code, stderr } = await project.run("toolscope", ["build"]);
  expect([code, ...stderr.split("\n")]).toEqual([
    1,
    expect.stringMatching(
      /^src\/broken\.ts:4:11 - error: Tool "a", parameter "callback": .*Take plain data/,
    ),
    expect.stringMatching(
      /^src\/broken\.ts:5:11 - error: .*Gone cannot be resolved\. Check its import/,
    ),
    expect.stringMatching(/^src\/broken\.ts:5:24 - error: .*symbol/),
    "",
    "Found 3 errors. Nothing was stamped.",
    "",
  ]);
  expect(project.read("dist/service.js")).toBe(before);
});

describe("in development", () => {
  const runSource = async (project: Project) =>
    JSON.parse(await project.output("tsx", ["src/main.ts"]));

  test("no tsconfig is needed, and CRLF and a BOM make no difference", async () => {
    const project = new Project({
      ...sources,
      "src/service.ts": `\uFEFF${SERVICE.replaceAll("\n", "\r\n")}`,
    });
    expect(await runSource(project)).toMatchObject(EXPECTED);
  });

  test("an edit to an imported interface is seen on the next run, even at the same size and time", async () => {
    const project = new Project({ ...sources, "tsconfig.json": tsconfig() });
    utimesSync(project.path("src/place.ts"), 1, 1);
    await runSource(project);
    project.write({ "src/place.ts": "export interface Place { town: string }" });
    utimesSync(project.path("src/place.ts"), 1, 1);
    expect((await runSource(project)).tools[1].parameters.properties.to.required).toEqual(["town"]);
  });

  test("a warm run starts no compiler", async () => {
    const project = new Project({ ...sources, "tsconfig.json": tsconfig() });
    await runSource(project);
    project.write({
      "src/main.ts": `import "./no-children.cjs";${MAIN}`,
      "src/no-children.cjs": "",
    });
    await runSource(project);
    project.write({
      "src/no-children.cjs":
        'require("node:child_process").spawnSync = () => { throw new Error("spawned"); };',
    });
    expect(await runSource(project)).toMatchObject(EXPECTED);
    project.remove("node_modules/.cache/toolscope");
    expect((await project.run("tsx", ["src/main.ts"])).stderr).toContain("spawned");
  });

  test("a source that is edited while the program runs is not trusted", async () => {
    const edit = `import { appendFileSync } from "node:fs"; import { Service } from "./service.js"; import { llm } from "toolscope";
      setTimeout(() => { appendFileSync("src/service.ts", " "); new llm.Toolkit([new Service()]); }, 50);`;
    const project = new Project({ ...sources, "src/main.ts": edit });
    expect((await project.run("tsx", ["src/main.ts"])).stderr).toMatch(
      /edited after it was loaded\. Restart/,
    );
  });
});
