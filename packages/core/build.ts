// Bundles the runtime, since loading its modules one by one was most of an app's start-up.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";

const ENTRIES = { main: "index", testing: "testing/index", integration: "integration" };

// esbuild renames some classes, and its keepNames would cost time for every closure that is made.
const RESTORE_NAMES = `
  import * as llm from "./llm";
  for (const [value, member] of Object.entries(llm))
    if (typeof member === "function") Object.defineProperty(member, "name", { value });`;

// It is only published as an ES module, which users' Jest could not load, so it goes into the bundle.
const INCLUDED = "eventsource-parser";
const licence = readFileSync(
  join(require.resolve(`${INCLUDED}/package.json`), "../LICENSE"),
  "utf8",
);
const { dependencies, peerDependencies } = require("./package.json") as Record<string, object>;

// One bundle for all the entries, which share their state.
buildSync({
  stdin: {
    contents:
      Object.entries(ENTRIES)
        .map(([name, file]) => `export * as ${name} from "./${file}";`)
        .join("\n") + RESTORE_NAMES,
    resolveDir: "src",
  },
  outfile: "dist/runtime.js",
  bundle: true,
  external: [
    ...Object.keys({ ...dependencies, ...peerDependencies }),
    "@toolscope/compiler",
    "toolscope",
  ],
  banner: { js: `/*! Includes ${INCLUDED}.\n\n${licence}*/` },
  platform: "node",
  target: "node26",

  // Jest can run require() without flags.
  supported: { "dynamic-import": false },
});

const runtime = require("./dist/runtime.js") as Record<string, object>;
for (const [name, file] of Object.entries(ENTRIES)) {
  // Written out, so that Node finds the names for an ESM import.
  const lines = Object.keys(runtime[name]!).map((key) => `exports.${key} = entry.${key};`);
  const source = `${file.includes("/") ? ".." : "."}/runtime.js`;
  mkdirSync(dirname(`dist/${file}`), { recursive: true });
  writeFileSync(
    `dist/${file}.js`,
    [
      '"use strict";',
      'Object.defineProperty(exports, "__esModule", { value: true });',
      `const entry = require("${source}").${name};`,
      ...lines,
      "",
    ].join("\n"),
  );
}
