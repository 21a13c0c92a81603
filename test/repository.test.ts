import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { Project, ROOT } from "./support/project";

const read = (file: string) => readFileSync(join(ROOT, file), "utf8");

test("the root package, which a git install gets, has every package's dependencies and entries", () => {
  const root = JSON.parse(read("package.json"));
  for (const folder of readdirSync(join(ROOT, "packages"))) {
    const {
      dependencies = {},
      peerDependencies: { toolscope: _core, ...peers } = {} as any,
      exports = {},
    } = JSON.parse(read(`packages/${folder}/package.json`));
    expect(root.dependencies).toMatchObject(dependencies);
    expect(Object.keys(root.peerDependenciesMeta)).toEqual(
      expect.arrayContaining(Object.keys(peers)),
    );
    for (const [entry, file] of Object.entries<string>(exports)) {
      if (entry === "./package.json") continue;
      const name = folder === "core" ? entry : entry.replace(".", `./${folder}`);
      expect(root.exports[name]).toEqual(
        JSON.parse(JSON.stringify(file).replaceAll('"./', `"./packages/${folder}/`)),
      );
    }
  }
});

test("ESM and CommonJS get one instance", async () => {
  const project = new Project({
    "main.mjs": `import { createRequire } from "node:module"; import { call, llm, prompt, tool } from "toolscope";
      const required = createRequire(import.meta.url)("toolscope");
      console.log(llm === required.llm, tool === required.tool, call === llm.call, prompt === llm.prompt);`,
  });
  expect(await project.output("node", ["main.mjs"])).toBe("true true true true\n");
});

test.each([
  ["schema/a.ts", "../messages/message", 1],
  ["tools/a.ts", "../conversation/response", 1],
  ["execution/a.ts", "../tools/toolkit", 1],
  ["providers/deep/a.ts", "../../tools/tool", 1],
  ["conversation/a.ts", "../index", 1],
  ["conversation/a.ts", "../providers/registry", 0],
])("the linter judges an import in %s from %s", async (file, from, code) => {
  const project = new Project({
    ".oxlintrc.json": read(".oxlintrc.json"),
    [`packages/core/src/${file}`]: `export { a } from "${from}";\n`,
  });
  const ran = await project.run("oxlint", ["packages"]);
  expect([ran.code, ran.stdout.includes("no-restricted-imports")]).toEqual([code, code === 1]);
});

test("the linter refuses an import cycle between files", async () => {
  const project = new Project({
    ".oxlintrc.json": read(".oxlintrc.json"),
    "packages/compiler/src/a.ts": 'import { b } from "./b";\nexport const a = (): unknown => b;\n',
    "packages/compiler/src/b.ts": 'import { a } from "./a";\nexport const b = (): unknown => a;\n',
  });
  expect(await project.run("oxlint", ["packages"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("no-cycle"),
  });
});
