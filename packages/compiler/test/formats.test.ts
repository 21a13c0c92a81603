import { describe, expect, test } from "@jest/globals";
import { Project, tsconfig } from "../../../test/support/project";

/** Gives an answer in a format, and prints the schema's keys with what was parsed. */
const SHOW = `
import { llm } from "toolscope";
import { scriptedModel } from "toolscope/testing";
export async function show<T>(format: llm.FormatSpec<T>, answer: unknown, read: (value: T) => unknown) {
  const response = await scriptedModel([{ answer }]).call("Go.", { format });
  console.log(Object.keys(response.format!.schema.properties!).join(), JSON.stringify(read(response.parse())));
}`;

const SOURCES = {
  "src/show.ts": SHOW,
  "src/models.ts": `
    export class Author { name!: string; greet() { return "I am " + this.name; } }
    export class Book { title!: string; author!: Author }
    export class Signed extends Book { by = "nobody"; }
    export class Page<Item> { items!: Item[] }
    export default class Flag { isSet!: boolean }`,
  "src/other.ts": "export class Book { isbn!: string }",
  "src/main.ts": `
    import { llm } from "toolscope";
    import Renamed, { type Author, Book, type Page, Signed } from "./models.js";
    import { Book as Other } from "./other.js";
    import { show } from "./show.js";
    const book = { title: "Emma", author: { name: "Jane" } };
    async function first() { class Local { a!: number } await show(Local, { a: 1 }, (it) => it instanceof Local); }
    async function second() { class Local { b!: number } await show(Local, { b: 1 }, (it) => it instanceof Local); }
    async function main() {
      await show(Book, book, (it) => it.author.greet());
      await show(Signed, book, (it) => [it instanceof Signed, it.by]);
      await show(Other, { isbn: "1" }, (it) => it instanceof Other);
      await show(Renamed, { isSet: true }, (it) => it instanceof Renamed);
      await show(llm.format<Page<Author>>(), { items: [book.author] }, (it) => it.items[0]!.greet());
      await show(llm.format<Set<Date>>({ mode: "json" }), ["2027-01-02T00:00:00Z"], ([it]) => it!.getUTCFullYear());
      await first();
      await second();
    }
    void main();`,
};

const PRINTED = `title,author "I am Jane"
title,author,by [true,"nobody"]
isbn true
isSet true
items "I am Jane"
output 2027
a true
b true
`;

describe.each([
  ["commonjs", { experimentalDecorators: true, sourceMap: true }],
  ["module", {}],
])("formats in a %s project with %j", (type, options) => {
  test("are the same under tsx, after tsc, and stamped with no sources or compiler", async () => {
    const project = new Project({
      ...SOURCES,
      "package.json": { type },
      "tsconfig.json": tsconfig(options),
    });
    expect(await project.output("tsx", ["src/main.ts"])).toBe(PRINTED);
    await project.output("tsc");
    expect(await project.output("node", ["dist/main.js"])).toBe(PRINTED);

    expect(await project.output("toolscope", ["build"])).toMatch(/8 formats in 3 files/);
    const outputs = () => ["main", "models"].map((name) => project.read(`dist/${name}.js`));
    const stamped = outputs();
    await project.output("toolscope", ["build"]);
    expect(outputs()).toEqual(stamped);

    project.deploy();
    expect(await project.output("node", ["dist/main.js"])).toBe(PRINTED);
  });
});

const withMain = (main: string, files = {}) =>
  new Project({
    "tsconfig.json": tsconfig(),
    "src/show.ts": SHOW,
    "src/main.ts": `import { llm } from "toolscope";\nimport { show } from "./show.js";\n${main}`,
    ...files,
  });

test("an edit to a format's class is seen, in development and by the next build", async () => {
  const project = withMain('import { Book } from "./book.js"; void show(Book, {}, (it) => it);');
  for (const field of ["title", "isbn"]) {
    project.write({ "src/book.ts": `export class Book { ${field} = "none" }` });
    expect(await project.output("tsx", ["src/main.ts"])).toBe(`${field} {"${field}":"none"}\n`);
    await project.output("tsc");
    await project.output("toolscope", ["build"]);
    expect(await project.output("node", ["dist/main.js"])).toBe(`${field} {"${field}":"none"}\n`);
  }
});

test("a class of a referenced project is stamped there", async () => {
  const project = withMain(
    'import { Book } from "../library/dist/book.js"; void show(Book, {}, (it) => it instanceof Book);',
    {
      "tsconfig.json": { ...tsconfig(), references: [{ path: "library" }] },
      "library/tsconfig.json": tsconfig({ composite: true }),
      "library/src/book.ts": 'export class Book { title = "none" }',
    },
  );
  await project.output("tsc", ["-b"]);
  expect(await project.output("node", ["dist/main.js"])).toBe("title true\n");
  await project.output("toolscope", ["build"]);
  project.remove("library/src");
  project.deploy();
  expect(await project.output("node", ["dist/main.js"])).toBe("title true\n");
});

test("a class from a package needs llm.format, and the error says so", async () => {
  const project = withMain(
    'import { Book } from "books"; void show(llm.format<Book>(), { title: "a" }, (it) => it instanceof Book).then(() => show(Book, {}, String));',
    {
      "node_modules/books/index.js": "exports.Book = class Book {};",
      "node_modules/books/index.d.ts": "export declare class Book { title: string }",
    },
  );
  expect(await project.run("tsx", ["src/main.ts"])).toMatchObject({
    stdout: "title true\n",
    stderr: expect.stringMatching(/SchemaError.*Write llm\.format<Book>\(\)/),
  });
});

test("a format that JSON cannot carry fails with its place, in development and in the build", async () => {
  const project = withMain(
    "class Job { run!: () => void }\nconst generic = <T,>() => llm.format<T[]>();\nvoid show(Job, {}, generic);",
  );
  expect((await project.run("tsx", ["src/main.ts"])).stderr).toMatch(
    /SchemaError.*main\.ts:3.*"run"/s,
  );
  await project.output("tsc");
  expect(await project.run("toolscope", ["build"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(
      /(?=.*main\.ts:3:\d+ - error[^\n]*"run")(?=.*main\.ts:4:\d+ - error)/s,
    ),
  });
});

test.each([
  [
    "class Box<T> { item!: T }\nvoid show(Box<string>, {}, String);",
    /main\.ts:4:\d+ - error: .*llm\.format<Box<…>>/,
  ],
  ['void show(llm.format({ mode: "json" }), {}, String);', /main\.ts:3:\d+ - error: .*no type/],
])("%j fails in development and in the build, with its remedy", async (main, message) => {
  const project = withMain(main);
  expect((await project.run("tsx", ["src/main.ts"])).stderr).toMatch(message);
  await project.output("tsc");
  expect((await project.run("toolscope", ["build"])).stderr).toMatch(message);
});

test("a class under another library's key `format` does not fail the build", async () => {
  const project = withMain(
    "class Printer { print!: () => void }\nexport const settings = { format: Printer };\nvoid show(llm.format<number>(), 1, String);",
  );
  await project.output("tsc");
  expect(await project.output("toolscope", ["build"])).toMatch(/1 format in 1 file/);
});

test("unstamped output with no compiler names the remedy", async () => {
  const project = withMain("class Book { title!: string }\nvoid show(Book, {}, String);");
  await project.output("tsc");
  project.deploy();
  expect((await project.run("node", ["dist/main.js"])).stderr).toMatch(
    /SchemaError: Format Book has no schema.*Run `toolscope build`/,
  );
});
