import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "@jest/globals";
import { blocksOf } from "./support/doc-blocks";
import { environmentFor, obligingModel } from "./support/obliging-model";
import { Project, ROOT, tsconfig } from "./support/project";
import { useVendors } from "./support/vendors";

const jestConfig = require("../jest.config");

const server = useVendors();
const environment = () => environmentFor(server.origin);
const docs = readdirSync(join(ROOT, "docs")).filter((file) => /\.(md|svg)$/.test(file));
const pages = ["README.md", ...docs.map((page) => `docs/${page}`)];
const read = (page: string) => readFileSync(join(ROOT, page), "utf8");

const blocks = pages.flatMap((page) =>
  blocksOf(page).map(
    (code, index) => [`src/${page.replace(/\W/g, "-")}-${index + 1}.ts`, code] as const,
  ),
);
const project = new Project(
  {
    ...Object.fromEntries(blocks),
    "package.json": {
      type: "module",
      jest: { testMatch: ["**/src/*.ts"], transform: jestConfig.transform },
    },
    "tsconfig.json": tsconfig({ experimentalDecorators: true }),
  },
  [
    "zod",
    "class-validator",
    "class-transformer",
    "@jest/globals",
    "@swc/jest",
    "@nestjs",
    "@modelcontextprotocol",
    "@opentelemetry",
    "@dbos-inc",
    "@electric-sql",
    ...["chat", "nestjs", "mcp", "otel", "dbos"].map((name) => `@toolscope/${name}`),
  ],
);

test("the docs' code compiles", async () => {
  expect(await project.run("tsc", ["--noEmit"])).toMatchObject({ code: 0, stdout: "" });
});

const isTest = ([, code]: readonly [string, string]) => code.includes('"@jest/globals"');

test.each(blocks.filter(isTest))("%s passes in Jest", async (file) => {
  expect(await project.run("jest", [file])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("1 passed"),
  });
});

// These need emitted metadata or PostgreSQL, so their packages' tests run them.
const isRunElsewhere = ([file]: readonly [string, string]) => /docs-(nestjs|dbos)-/.test(file);

test.each(blocks.filter((block) => !isTest(block) && !isRunElsewhere(block)))(
  "%s runs, and prints what it says",
  async (file, code) => {
    server.script(obligingModel);
    const printed = await project.output("tsx", [file], environment());
    const promised = [...code.matchAll(/\/\/ Prints: (.*)/g)].map(([, line]) => line);
    expect(printed.split("\n")).toEqual(
      expect.arrayContaining(promised.length > 0 ? promised : ["An answer."]),
    );
  },
);

test("the docs' bundler set-up makes a bundle that runs", async () => {
  const bundled = new Project(
    {
      "build.mjs": /```js\n(.*?)```/s.exec(read("docs/setup.md"))![1]!,
      "src/main.ts": blocks[0]![1],
    },
    ["esbuild"],
  );
  await bundled.output("node", ["build.mjs"]);
  bundled.remove("src", "node_modules");
  server.script(obligingModel);
  expect(await bundled.output("node", ["bundle/main.mjs"], environment())).toBe("An answer.\n");
});

test.each(pages)("the links in %s lead somewhere", (page) => {
  const broken = [...read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].filter(
    ([, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      if (!existsSync(join(ROOT, target))) return true;
      const headings = [...read(target).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title!
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
      return anchor !== "" && !headings.includes(anchor!);
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});
