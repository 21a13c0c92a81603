import { describe, expect, test } from "@jest/globals";
import { Project, ROOT, tsconfig } from "../../../test/support/project";

const LEGACY = tsconfig({ experimentalDecorators: true });

/** A program that prints what the model is sent by each tool of `Service`. */
const MAIN = `import { llm } from "toolscope";
import { Service } from "./service";
async function main() {
  const toolkit = new llm.Toolkit([new Service()]);
  for (const { name } of toolkit.tools) {
    const args = name === "save" ? '{"user":{"name":" Ada "}}' : "{}";
    const output = await toolkit.execute({ type: "tool_call", id: "1", name, args }).catch((error) => ({ error, modelText: "" }));
    console.log(output.error?.message ?? output.modelText);
  }
}
void main();`;

const toolsOf = async (project: Project) =>
  JSON.parse(await project.output("toolscope", ["tools", "--json"]));

test("a type from a package holds, and is refused for as long as it does not resolve", async () => {
  const project = new Project({
    "tsconfig.json": tsconfig(),
    "node_modules/orm/index.js": "exports.find = () => ({ id: 1, name: 'Ada', hash: 'LEAK' });",
    "src/main.ts": MAIN,
    "src/service.ts": `import { tool } from "toolscope";
      import { find, type Row } from "orm";
      export class Service {
        @tool inferred() { return find(); }
        @tool omitted(): Omit<Row, "name"> { return find(); }
        @tool spread() { const all = [find()].map((row) => ({ ...row })); return { all }; }
      }`,
  });
  const lines = async () => (await project.output("tsx", ["src/main.ts"])).trim().split("\n");
  expect(await lines()).toEqual(
    Array(3).fill(expect.stringMatching(/(find|Row), which cannot be resolved/)),
  );
  expect(await project.run("toolscope", ["check"])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('warning: Tool "omitted" refuses a result'),
  });

  const declare = (fields: string) =>
    project.write({
      "node_modules/orm/index.d.ts": `export interface Row { ${fields} } export function find(): Row;`,
    });
  declare("id: number; name: string");
  expect(await lines()).toEqual([
    '{"id":1,"name":"Ada"}',
    '{"id":1}',
    '{"all":[{"id":1,"name":"Ada"}]}',
  ]);
  declare("name: string");
  expect((await lines())[0]).toBe('{"name":"Ada"}');
});

test("a generic tool's result is stamped on each subclass, and an endless type is no error", async () => {
  const project = new Project({
    "tsconfig.json": tsconfig(),
    "src/main.ts": MAIN,
    "src/base.ts": `import { tool } from "toolscope";
      interface Endless<T> { id: number; a?: Endless<T[]>; b?: Endless<Set<T>> }
      const row = { id: 1, hash: "LEAK" };
      export abstract class Base<Row> {
        @tool async find(): Promise<Partial<Row>> { return row as never; }
        @tool endless(): Endless<string> { return { ...row, a: row }; }
      }`,
    "src/service.ts":
      'import { Base } from "./base"; export class Service extends Base<{ id: number }> {}',
  });
  const sent = '{"id":1}\n{"id":1,"a":{"id":1}}\n';
  expect(await project.output("tsx", ["src/main.ts"])).toBe(sent);
  await project.output("tsc");
  await project.output("toolscope", ["build"]);
  expect(project.read("dist/base.js").length).toBeLessThan(100_000);
  project.deploy();
  expect(await project.output("node", ["dist/main.js"])).toBe(sent);
});

describe("the command", () => {
  const project = new Project(
    {
      "tsconfig.json": LEGACY,
      "src/a.ts": `import { Exclude, Expose, Transform } from "class-transformer";
        import type { BehaviorSubject, Observable } from "rxjs";
        import { tool } from "toolscope";
        class User {
          @Expose({ name: "user_id" }) id = 1;
          @Exclude() password = "";
          @Transform(() => "***") apiKey = "";
          hasPassword = true;
          session?: { refreshToken: string; nextPageToken: string };
          boss?: User;
        }
        export class A {
          /** Me. */ @tool me(): Observable<User> { throw 1; }
          /** Now. */ @tool async now(): Promise<BehaviorSubject<number[]>> { throw 1; }
        }`,
    },
    ["class-transformer", "rxjs"],
  );

  test("tools shows each result, through promises and Observables", async () => {
    expect(await project.output("toolscope", ["tools"])).toContain(`  returns: User
  where User: object
      - user_id: number
      - apiKey: string (before its @Transform)
      - hasPassword: boolean
      - session?: object
          - refreshToken: string
          - nextPageToken: string
      - boss?: User
`);
    expect((await toolsOf(project))[1].returns).toEqual({
      type: "array",
      items: { type: "number" },
    });
  });

  test("check warns of a field that is named like a secret", async () => {
    const { stderr } = await project.run("toolscope", ["check"]);
    expect(stderr.trim().split("\n")).toEqual([
      expect.stringMatching(
        /warning: Tool "me" sends the model "User\.session\.refreshToken".*@hidden/,
      ),
    ]);
  });
});

describe("in a bundle", () => {
  const MASKED = '{"name":"Ada","card":"****"}\n';
  const project = new Project(
    {
      "tsconfig.json": LEGACY,
      "src/main.ts": MAIN,
      "src/user.ts": `import { Exclude, Transform } from "class-transformer";
        export class User {
          @Transform(({ value }) => value.trim()) name: string = "Ada";
          @Transform(() => "****", { toPlainOnly: true }) card?: string = "LEAK";
          @Exclude() hash?: string = "LEAK";
        }`,
      "src/service.ts": `import { tool } from "toolscope";
        import { User } from "./user";
        export class Service {
          @tool me(): unknown { return new User(); }
          @tool save(user: User) { return "<" + user.name + ">"; }
        }`,
      "src/explicit.ts": `import { llm } from "toolscope";
        const run = async () => new (await import("./user.js")).User();
        const me = llm.tool({ name: "me", parameters: { type: "object" }, run });
        void me.execute({ type: "tool_call", id: "1", name: "me", args: "{}" })
          .then(({ error, modelText }) => console.log(error?.message ?? modelText));`,
      "launcher.txt": `import(process.argv[2]);`,
      "bundle.mjs": `import toolscope from "@toolscope/compiler/esbuild";
        import { build } from "esbuild";
        const { stamped, ...options } = JSON.parse(process.argv[2]);
        await build({ entryPoints: [stamped ? "dist/main.js" : "src/main.ts"], outfile: "out.mjs", format: "esm", platform: "node", target: "node26",
          bundle: true, minify: true, nodePaths: [${JSON.stringify(`${ROOT}/node_modules`)}], plugins: stamped ? [] : [toolscope()], ...options });`,
    },
    ["class-transformer", "esbuild"],
  );
  async function bundled(options: object, file = "out.mjs") {
    await project.output("node", ["bundle.mjs", JSON.stringify({ ...options, outfile: file })]);
    return project.output("node", [file]);
  }

  test.each([{}, { external: ["toolscope"] }, { mainFields: ["module", "main"] }])(
    "masks and transforms hold with %j",
    async (options) => expect(await bundled(options)).toBe(`${MASKED}<Ada>\n`),
  );

  test("that cannot load class-transformer, masks hold and transformed arguments are refused", async () => {
    const [me, save] = (await bundled({ external: ["class-transformer"] })).split(/(?<=\n)/);
    expect([me, save]).toEqual([MASKED, expect.stringContaining("include both or leave out both")]);
  });

  test.each([
    { format: "cjs", outExtension: { ".js": ".cjs" } },
    { splitting: true, outExtension: { ".js": ".mjs" }, mainFields: ["module", "main"] },
  ])("with no plugin and no stamp, a copy that is out of reach is refused: %j", async (options) => {
    const entry = `./out/explicit${options.outExtension[".js"]}`;
    const run = async (external: string[]) => {
      const given = { stamped: true, entryPoints: ["src/explicit.ts"], outfile: "", outdir: "out" };
      await project.output("node", [
        "bundle.mjs",
        JSON.stringify({ ...given, ...options, external }),
      ]);
      return Promise.all(
        [[entry], ["launcher.txt", entry]].map((args) => project.output("node", args)),
      );
    };
    expect(await run(["toolscope"])).toEqual(
      Array(2).fill(expect.stringContaining("Bundle with Toolscope's plugin")),
    );
    expect(await run(["toolscope", "class-transformer"])).toEqual([MASKED, MASKED]);
  });

  test("of stamped code, a copy that is out of reach is refused", async () => {
    await project.output("tsc");
    await project.output("toolscope", ["build"]);
    const stamped = { stamped: true, format: "cjs" };
    for (const mainFields of [["main"], ["module", "main"]])
      expect(await bundled({ ...stamped, mainFields }, "out.cjs")).toBe(`${MASKED}<Ada>\n`);
    expect(
      (await bundled({ ...stamped, external: ["toolscope"] }, "out.cjs")).trim().split("\n"),
    ).toEqual(Array(2).fill(expect.stringContaining("Bundle with Toolscope's plugin")));
  });
});

test("a sub-agent's result is its answer, in source and once stamped", async () => {
  const project = new Project({
    "tsconfig.json": tsconfig(),
    "src/main.ts": `import { call, llm, tool } from "toolscope";
      import { scriptedModel } from "toolscope/testing";
      export class Verdict { score!: number; private note = "LEAK"; }
      const model = scriptedModel(() => ({ answer: { score: 3 } }));
      class Service {
        @tool @call(model, { format: Verdict }) decorated(topic: string) { return llm.ask(topic); }
        @tool @call(model) asked(topic: string) { return llm.ask(topic, { format: Verdict }); }
      }
      /** Judges freely. */
      const free = llm.retry(llm.call(model, { format: Verdict }, (topic: string) => topic));
      const toolkit = new llm.Toolkit([new Service(), llm.tool(free)]);
      const run = (name: string) => toolkit.execute({ type: "tool_call", id: "1", name, args: '{"topic":"a"}' });
      void Promise.all(toolkit.tools.map(async ({ name, description }) => [description, (await run(name)).modelText]))
        .then((all) => console.log(all.flat().join(" ")));`,
  });
  const printed = 'decorated {"score":3} asked {"score":3} Judges freely. {"score":3}\n';
  expect(await project.output("tsx", ["src/main.ts"])).toBe(printed);
  expect(
    (await toolsOf(project)).map(({ returns }: any) => Object.keys(returns.properties)),
  ).toEqual(Array(3).fill(["score"]));
  await project.output("tsc");
  await project.output("toolscope", ["build"]);
  project.deploy();
  expect(await project.output("node", ["dist/main.js"])).toBe(printed);
});
