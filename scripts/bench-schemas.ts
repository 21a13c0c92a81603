// Times schema extraction in fresh processes, on generated projects that import NestJS and class-validator.
import { strictEqual } from "node:assert";
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { run, runMain } from "./run";
import { prepareSandbox } from "./toolchains/sandbox";

const ROUNDS = 7;
const TOOLS_PER_CLASS = 5;

function serviceSource(id: number): string {
  return `import { Injectable } from "@nestjs/common";
import { IsEmail, IsInt, IsOptional, Min } from "class-validator";
import { tool } from "toolscope";
import type { Address, Page } from "./types.js";

export class Customer${id} {
  @IsEmail() email!: string;
  @IsOptional() @IsInt() @Min(18) age?: number;
  address!: Address;
}

@Injectable()
export class Service${id} {
  /** Searches. @param query What for. */
  @tool search${id}(query: string, limit = 5, order: "new" | "old" = "new") { return [query, limit, order]; }
  /** Creates a customer. */
  @tool create${id}(customer: Customer${id}) { return customer; }
  /** Moves. @param to Where. */
  @tool move${id}(to: Address, at?: Date) { return [to, at]; }
  /** Imports. */
  @tool load${id}(page: Page<Address>, tags: Record<string, string>) { return [page, tags]; }
  /** Pays. */
  @tool pay${id}(by: { kind: "card"; pan: string } | { kind: "bank"; iban: string }) { return by; }
}
`;
}

async function createProject(sandbox: string, toolCount: number): Promise<string> {
  const directory = join(sandbox, "projects", `bench ${toolCount}`);
  const ids = Array.from({ length: toolCount / TOOLS_PER_CLASS }, (_, id) => id);
  const compilerOptions = {
    strict: true,
    target: "es2022",
    module: "nodenext",
    rootDir: "src",
    outDir: "dist",
    types: ["node"],
    typeRoots: [join(sandbox, "node_modules/@types")],
    experimentalDecorators: true,
    emitDecoratorMetadata: true,
  };
  const files = {
    "package.json": '{ "type": "module" }',
    "tsconfig.json": JSON.stringify({ compilerOptions, include: ["src"] }),
    "lean.json": '{ "extends": "./tsconfig.json", "compilerOptions": { "skipLibCheck": true } }',
    "src/types.ts":
      "export interface Address { street: string; zip?: number }\nexport interface Page<T> { items: T[]; next: string | null }",
    "src/main.ts": `import { llm } from "toolscope";
      ${ids.map((id) => `import { Service${id} } from "./service${id}.js";`).join("\n")}
      console.log(new llm.Toolkit([${ids.map((id) => `new Service${id}()`).join()}]).tools.filter((each) => each.parameters.properties).length);`,
    ...Object.fromEntries(ids.map((id) => [`src/service${id}.ts`, serviceSource(id)])),
  };
  mkdirSync(join(directory, "src"), { recursive: true });
  mkdirSync(join(directory, "node_modules"));
  for (const [file, text] of Object.entries(files)) writeFileSync(join(directory, file), text);

  const compile = [join(sandbox, "node_modules/typescript7/bin/tsc"), "--skipLibCheck"];
  await run(directory, compile);
  await run(directory, [join(sandbox, "node_modules/.bin/toolscope"), "build"]);
  cpSync(join(directory, "dist"), join(directory, "stamped"), { recursive: true });
  await run(directory, compile);
  return directory;
}

// The library as its README uses it: a program from the tsconfig, a generator, then each schema.
const DEFAULT_RUN = `const tjs = require("typescript-json-schema");
const generator = tjs.buildGenerator(tjs.programFromConfig(require("node:path").resolve(process.argv[1])));
const names = generator.getUserSymbols().filter((name) => /^Customer\\d+$/.test(name));
console.log(names.map((name) => generator.getSchemaForSymbol(name)).length * ${TOOLS_PER_CLASS});`;

runMain(async () => {
  const sandbox = await prepareSandbox();
  const [small, large] = [await createProject(sandbox, 50), await createProject(sandbox, 500)];
  const node = (directory: string, ...args: string[]): Promise<string> =>
    run(directory, [process.execPath, ...args]);
  const extract = async (directory: string): Promise<string> => {
    const child = join(sandbox, "node_modules/@toolscope/compiler/dist/lookup/child.js");
    const { files } = JSON.parse(
      await node(directory, child, join(directory, "src/service0.ts")),
    ) as { files: Record<string, { entries: { answer: object }[] }> };
    return String(
      Object.values(files).flatMap(({ entries }) =>
        entries.filter(({ answer }) => "signature" in answer),
      ).length,
    );
  };
  const coldStart = (directory: string): Promise<string> => {
    rmSync(join(directory, "node_modules/.cache"), { recursive: true, force: true });
    return node(directory, "dist/main.js");
  };

  const contestants: [name: string, toolCount: number, job: () => Promise<string>][] = [
    [
      "typescript-json-schema's default run",
      50,
      () => node(small, "-e", DEFAULT_RUN, "tsconfig.json"),
    ],
    ["The same with skipLibCheck", 50, () => node(small, "-e", DEFAULT_RUN, "lean.json")],
    ...[small, large].flatMap((directory, index): typeof contestants => {
      const toolCount = index === 0 ? 50 : 500;
      return [
        ["Extraction", toolCount, () => extract(directory)],
        ["Start-up, cold cache", toolCount, () => coldStart(directory)],
        ["Start-up, warm cache", toolCount, () => node(directory, "dist/main.js")],
        ["Start-up, stamped", toolCount, () => node(directory, "stamped/main.js")],
      ];
    }),
  ];
  const times = contestants.map((): number[] => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, [, toolCount, job]] of contestants.entries()) {
      const start = performance.now();
      strictEqual(Number(await job()), toolCount);
      times[index]!.push(Math.round(performance.now() - start));
    }
  }

  console.log(
    `Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}. Wall ms, median of ${ROUNDS} (range).`,
  );
  for (const [index, [name, toolCount]] of contestants.entries()) {
    const sorted = times[index]!.sort((a, b) => a - b);
    console.log(
      `${name}, ${toolCount} tools: ${sorted[ROUNDS >> 1]} (${sorted[0]}–${sorted.at(-1)})`,
    );
  }
});
