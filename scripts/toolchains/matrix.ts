import type { Fixture, Flavour } from "./fixture";

export type Case = [name: string, flavour: Flavour, steps: (fixture: Fixture) => Promise<void>];

const NEST_STYLE: Flavour = { type: "commonjs", decorators: "legacy with metadata" };
const LEGACY_CJS: Flavour = { type: "commonjs", decorators: "legacy" };
const LEGACY_ESM: Flavour = { type: "module", decorators: "legacy" };
const STANDARD_ESM: Flavour = { type: "module", decorators: "standard" };

function across(name: string, flavours: readonly Flavour[], steps: Case[2]): Case[] {
  return flavours.map((flavour) => {
    const maps = flavour.sourceMap === false ? ", no maps" : "";
    return [`${name}, ${flavour.type}, ${flavour.decorators}${maps}`, flavour, steps];
  });
}

function compiledBy(compiler: string): Case[2] {
  return async (fixture) => {
    await fixture.exec(compiler);
    await fixture.reportCompiled();
  };
}

function jestWith(transformer: (flavour: Flavour) => unknown): Case[2] {
  return (fixture) => {
    fixture.copy("report.spec.js", "report.spec.ts");
    fixture.remove("report.spec.js");
    const config = {
      transform: { "\\.ts$": transformer(fixture.flavour) },
      moduleNameMapper: { "^(\\..*)\\.js$": "$1" },
    };
    fixture.write({ "jest.config.json": config });
    return fixture.report("jest", "--no-cache");
  };
}

function swcJest({ decorators }: Flavour): unknown {
  const transform =
    decorators === "standard"
      ? { legacyDecorator: false, decoratorVersion: "2022-03" }
      : { legacyDecorator: true, decoratorMetadata: decorators !== "legacy" };
  return [
    "@swc/jest",
    { jsc: { target: "es2022", parser: { syntax: "typescript", decorators: true }, transform } },
  ];
}

function nestWith(builder: string): Case[2] {
  return async (fixture) => {
    fixture.write({ "nest-cli.json": { sourceRoot: "src", compilerOptions: { builder } } });
    await fixture.exec("nest", "build");
    await fixture.reportCompiled();
  };
}

function bundledBy(file: string, ...command: [string, ...string[]]): Case[2] {
  return async (fixture) => {
    await fixture.exec(...command);
    await fixture.reportBundle(file);
  };
}

async function asLibrary(fixture: Fixture): Promise<void> {
  await fixture.exec("tsc 7", "--declaration");
  await fixture.exec("toolscope", "build");
  fixture.copy("dist", "node_modules/library/dist");
  fixture.copy("package.json", "node_modules/library/package.json");
  fixture.remove("src", "dist");
  fixture.copy("configs/consumer.ts", "src/main.ts");
  await fixture.report("tsx", "src/main.ts");
  await compiledBy("tsc 7")(fixture);
}

export const MATRIX: readonly Case[] = [
  ...["tsc 5.9", "tsc 6", "tsc 7"].flatMap((compiler) =>
    across(compiler, [NEST_STYLE, STANDARD_ESM], compiledBy(compiler)),
  ),
  ...across(
    "tsc 7",
    [LEGACY_ESM, { ...LEGACY_CJS, sourceMap: false }, { ...STANDARD_ESM, sourceMap: false }],
    compiledBy("tsc 7"),
  ),
  ...across("tsx", [LEGACY_CJS, LEGACY_ESM, STANDARD_ESM], (fixture) =>
    fixture.report("tsx", "src/main.ts"),
  ),
  ...across(
    "ts-jest",
    [NEST_STYLE, { type: "commonjs", decorators: "standard" }],
    jestWith(() => "ts-jest"),
  ),
  ...across(
    "@swc/jest",
    [NEST_STYLE, LEGACY_CJS, { type: "commonjs", decorators: "standard" }],
    jestWith(swcJest),
  ),
  ...across(
    "Vitest",
    [LEGACY_ESM, STANDARD_ESM, { type: "module", decorators: "legacy with metadata" }],
    (fixture) => fixture.report("vitest", "run", "--globals"),
  ),

  ...across("Vitest with the plugin", [LEGACY_ESM], (fixture) =>
    fixture.report("vitest", "run", "--config", "configs/vite.mjs"),
  ),
  ...across("Nest CLI with tsc", [NEST_STYLE], nestWith("tsc")),
  ...across("Nest CLI with SWC", [NEST_STYLE], nestWith("swc")),
  ...across("Bun", [LEGACY_ESM, NEST_STYLE, STANDARD_ESM], (fixture) =>
    fixture.report("bun", "src/main.ts"),
  ),
  ...across(
    "esbuild bundle",
    [LEGACY_CJS],
    bundledBy("main.cjs", "node", "configs/esbuild.mjs", "cjs"),
  ),
  ...across(
    "esbuild bundle",
    [LEGACY_ESM, STANDARD_ESM],
    bundledBy("main.mjs", "node", "configs/esbuild.mjs", "esm"),
  ),
  ...across(
    "Vite bundle",
    [LEGACY_ESM, STANDARD_ESM],
    bundledBy("main.mjs", "vite", "build", "--config", "configs/vite.mjs"),
  ),
  ...across(
    "webpack bundle",
    [NEST_STYLE, STANDARD_ESM],
    bundledBy("main.cjs", "node", "configs/webpack.mjs"),
  ),
  ...across("Rollup", [LEGACY_ESM], async (fixture) => {
    await fixture.exec("rollup", "--config", "configs/rollup.mjs");
    fixture.remove("src");
    await fixture.report("node", "--enable-source-maps", "dist/main.js");
  }),
  ...across("An installed library", [LEGACY_ESM], asLibrary),
];
