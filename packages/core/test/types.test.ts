import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { Project, ROOT, tsconfig } from "../../../test/support/project";

const fixtures = Object.fromEntries(
  ["usage", "answers", "exactly"].map((name) => [
    `src/${name}.ts`,
    readFileSync(join(__dirname, `fixtures/${name}.ts`), "utf8"),
  ]),
);
const COMPILERS = {
  "7": join(ROOT, "node_modules/typescript/bin/tsc"),
  "5.9": require.resolve("typescript/bin/tsc", {
    paths: [join(ROOT, "node_modules/typescript-json-schema")],
  }),
};

test.each([
  ["7", true],
  ["7", false],
  ["5.9", true],
  ["5.9", false],
] as const)(
  "right uses compile and wrong ones do not: TypeScript %s, experimentalDecorators %s",
  async (version, experimentalDecorators) => {
    const config = tsconfig({
      experimentalDecorators,
      declaration: true,
      skipLibCheck: version === "5.9",
    });
    const project = new Project({ "tsconfig.json": config, ...fixtures }, ["zod"]);
    expect(await project.run("node", [COMPILERS[version]])).toEqual({
      code: 0,
      stdout: "",
      stderr: "",
    });
  },
);

test("the public types have no `any`, and need no development dependency", async () => {
  const project = new Project({
    "tsconfig.json": tsconfig(),
    "src/main.ts":
      'export * from "toolscope"; export * from "toolscope/testing"; export * from "toolscope/integration";',
  });
  const files = (await project.output("tsc", ["--listFilesOnly"])).trim().split("\n");
  const own = files.filter((file) => file.includes("/core/dist/"));
  const code = (file: string) => readFileSync(file, "utf8").replace(/\/\*.*?\*\//gs, "");
  expect(own.length).toBeGreaterThan(10);
  expect(own.filter((file) => /\bany\b/.test(code(file)))).toEqual([]);
  expect(files.filter((file) => file.includes("/openai/"))).toEqual([]);
});

test("every export has TSDoc", () => {
  const ts = require(join(COMPILERS["5.9"], "../.."));
  const entries = [
    "toolscope",
    "toolscope/testing",
    "toolscope/integration",
    ...["nestjs", "mcp", "otel", "dbos"].map((name) => `@toolscope/${name}`),
  ].map((name) => require.resolve(name).replace(/js$/, "d.ts"));
  const program = ts.createProgram(entries, { module: ts.ModuleKind.NodeNext, types: [] });
  const checker = program.getTypeChecker();
  const exportsOf = (module: object): any[] =>
    checker.getExportsOfModule(module).flatMap((each: any) => {
      const symbol = each.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(each) : each;
      return symbol.flags & ts.SymbolFlags.ValueModule ? exportsOf(symbol) : symbol;
    });
  const all = entries.flatMap((entry) =>
    exportsOf(checker.getSymbolAtLocation(program.getSourceFile(entry))),
  );
  expect(all.length).toBeGreaterThan(150);
  expect(
    all
      .filter((each) => each.getDocumentationComment(checker).length === 0)
      .map(({ name }) => name),
  ).toEqual([]);
});
