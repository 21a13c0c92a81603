import { expect, test } from "@jest/globals";
import { Project, tsconfig } from "../../../test/support/project";

const SHOP = `import { llm, tool } from "toolscope";
export class Shop {
  /**
   * Places an order.
   * @param lines What to buy.
   */
  @tool({ name: "place_order", strict: true })
  order(lines: { sku: string; /** @integer */ count?: number }[], speed: "slow" | "fast" = "slow") {}
}
export const ping = llm.tool(() => "pong");
`;

const shop = () => new Project({ "src/shop.ts": SHOP, "tsconfig.json": tsconfig() });

test("tools prints each tool for a person", async () => {
  expect(await shop().output("toolscope", ["tools"]))
    .toBe(`place_order  (Shop, src/shop.ts:8)  strict: true
  Places an order.
  - lines: array<object>  # What to buy.
      - sku: string
      - count?: integer
  - speed?: "slow" | "fast" (default "slow")
  returns: null

ping  (src/shop.ts:10)
  ping
  returns: "pong"
`);
});

test("tools --json prints what the runtime has", async () => {
  const project = shop();
  project.write({
    "src/main.ts":
      'import { llm } from "toolscope"; import { Shop, ping } from "./shop"; console.log(JSON.stringify(new llm.Toolkit([new Shop(), ping]).tools));',
  });
  const printed = JSON.parse(await project.output("toolscope", ["tools", "--json"]));
  expect(printed).toMatchObject(JSON.parse(await project.output("tsx", ["src/main.ts"])));
  expect(printed[0]).toMatchObject({ service: "Shop", file: "src/shop.ts", line: 8 });
});

test("check passes with warnings for missing descriptions", async () => {
  expect(await shop().run("toolscope", ["check"])).toEqual({
    code: 0,
    stdout: "Checked 2 tools: no errors, 2 warnings.\n",
    stderr:
      'src/shop.ts:8:3 - warning: Tool "place_order", parameter "speed" has no description. Add a @param tag.\n' +
      'src/shop.ts:10:21 - warning: Tool "ping" has no description. Add a JSDoc comment.\n',
  });
});

test("check says which tools cannot be strict where, and why", async () => {
  const source = `import { tool } from "toolscope"; interface Tree { kids: Tree[] }
export class A { @tool tag(labels: Record<string, string>) {}
  @tool({ strict: true }) walk(tree: Tree) {} }`;
  const { stdout, stderr } = await new Project({
    "src/a.ts": source,
    "tsconfig.json": tsconfig(),
  }).run("toolscope", ["check"]);
  expect(stdout).toMatch(
    /^src\/a\.ts:2:\d+ - note: Tool "tag" cannot be strict at openai: labels is an object with free keys\.\n.*at anthropic.*\nChecked/,
  );
  expect(stderr).toContain(
    'warning: Tool "walk" cannot be strict at anthropic: tree is recursive.',
  );
});

test("--help names the commands and their options", async () => {
  const project = new Project({});
  expect(await project.output("toolscope", ["--help"])).toMatch(/build.*tools.*check/s);
  expect(await project.output("toolscope", ["tools", "--help"])).toMatch(/--project.*--json/s);
  expect((await project.run("toolscope", ["biuld"])).stderr).toMatch(/Did you mean build/);
});

const BROKEN: [code: string, message: RegExp][] = [
  ["@tool m(x: () => void) {}", /cannot send \(\) => void as JSON/],
  ["@tool m(x: { deep: { run(): void } }) {}", /"x\.deep\.run".*cannot send/],
  ["@tool m(x: symbol[]) {}", /cannot send symbol/],
  ["@tool m(x: Promise<string>) {}", /cannot send Promise/],
  ["@tool m(x: RegExp | Buffer) {}", /cannot send RegExp/],
  ["@tool m(x: Map<number, string>) {}", /Use Map<string, T>/],
  ["@tool m(x: [...string[], number]) {}", /rest element/],
  ["@tool m(x: Gone) {}", /Gone cannot be resolved/],
  ["@tool m(x: Omit<Gone, 'a'>) {}", /Gone cannot be resolved/],
  ["@tool m(x: Heir) {}", /Gone cannot be resolved/],
  ["@tool m(x: Absent.Thing[]) {}", /Absent\.Thing cannot be resolved/],
  ["@tool m(x: Endless<string>) {}", /expands without end/],
  ["@tool m(x) {}", /has no type/],
  ["@tool m(x = []) {}", /has no type/],
  ["@tool m(x: never) {}", /cannot send never/],
  ["@tool m(a: string, ctx: llm.Context) {}", /must be the first parameter/],
  ["@tool m({ a }: { a: 1 } | { a: 2; b: 2 }) {}", /Give the parameter a name/],
  ["@tool m(a: 1, { a: b }: { a: 1 }) {}", /names two parameters/],
  ["@tool m(/** @minimum low */ x: number) {}", /Give it a number/],
  ["@tool m(/** @minimum 1 */ x: string) {}", /does not apply/],
  ["@tool m(/** @pattern ( */ x: string) {}", /does not compile/],
  ["m(x: 1): void; m(x: 2): void; @tool m(x: number) {}", /has overloads/],
  ["@tool m(x: Shape) {}", /is abstract/],
  ["@tool m(x: Money) {}", /constructor's arguments/],
  ["@tool m(x: Omit<Case0, 'a'>) {}", /has the class's member m/],
  [
    "@tool({ write: ({ args }: { args: { cents: number } }) => (args.cents > 1 ? 'confirm' : 'idempotent') }) m(amount: number) {}",
    /write expects args\.cents/,
  ],
  ["@tool $m() {}", /cannot be a tool's name/],
  ["@tool m() {} @tool({ name: 'm' }) n() {}", /Two tools of this class/],
  ["make<T>() { return llm.tool((x: T) => x, { name: 'a' }); }", /T depends on a type parameter/],
  ["run(x: 1) {} made = llm.tool(this.run);", /decorate the method with @tool/],
];

test("check reports everything that is broken at once, each with its line and a remedy", async () => {
  const header = `import { llm, tool } from "toolscope"; import type { Gone } from "./gone"; import type * as Absent from "absent";
interface Heir extends Gone { a: 1 } interface Endless<T> { next: Endless<T[]> } abstract class Shape {} class Money { cents: number; constructor(euros: number) { this.cents = euros * 100; } }\n`;
  const source =
    header + BROKEN.map(([code], index) => `export class Case${index} { ${code} }`).join("\n");
  const { code, stderr } = await new Project({
    "src/broken.ts": source,
    "tsconfig.json": tsconfig(),
  }).run("toolscope", ["check"]);
  const errorsOn = (line: number) =>
    stderr
      .split("\n")
      .filter((each) => new RegExp(`^src/broken\\.ts:${line}:\\d+ - error`).test(each))
      .join("\n");
  expect(code).toBe(1);
  expect(
    BROKEN.filter(
      ([, message], index) =>
        !message.test(
          errorsOn(index + 3) +
            errorsOn(2).replace(/.*(?<!without end\. Use a smaller type\.)$/gm, ""),
        ),
    ).map(([each]) => each),
  ).toEqual([]);
});
