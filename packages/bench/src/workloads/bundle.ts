import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import toolscope from "@toolscope/compiler/esbuild";
import { build } from "esbuild";
import type { Job } from "../../apps/runner/protocol.js";
import { type Contestant, OURS } from "../contestants.js";
import { type Bench, interleave, sampleOnce, startWorker } from "../measure.js";
import { APPS, OUTPUT, PEERS } from "../paths.js";
import { figuresOf, type Results, summarize } from "../results.js";

/** Optional libraries of xsai and Toolscope. These apps use none, but the workspace has some. */
const UNUSED_IMPORTS = [
  "effect",
  "sury",
  "@valibot/to-json-schema",
  "zod-to-json-schema",
  "class-validator",
  "class-transformer",
];

const CHECKS: Job[] = [{ kind: "loop", conversation: "short" }, { kind: "text" }];

async function bundleOf({ id, isPeer }: Contestant): Promise<string> {
  const outfile = join(OUTPUT, `${id}.bundle.mjs`);
  await build({
    stdin: {
      contents: `export * from "./loop.js"; export * from "./stream.js";`,
      resolveDir: isPeer ? join(PEERS, "src", id) : join(APPS, id),
    },
    outfile,
    bundle: true,
    minify: true,
    format: "esm",
    platform: "node",
    target: "node26",
    external: UNUSED_IMPORTS,
    // Some peers' dependencies are CommonJS, and require Node's modules.
    banner: isPeer
      ? { js: `const require=process.getBuiltinModule("module").createRequire(import.meta.url);` }
      : {},
    plugins: id === OURS ? [toolscope({ tsconfig: join(APPS, "tsconfig.json") })] : [],
  });
  return outfile;
}

export async function bundle(bench: Bench): Promise<Results> {
  const sizes = await interleave(bench.contestants, 1, async (contestant) => {
    const file = await bundleOf(contestant);
    for (const job of CHECKS) {
      await sampleOnce(startWorker(bench, contestant, job, pathToFileURL(file).href), {
        maxRuns: 1,
      });
    }
    return gzipSync(readFileSync(file)).length / 1000;
  });
  return { bundle: figuresOf(sizes, summarize) };
}
