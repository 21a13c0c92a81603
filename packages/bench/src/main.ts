import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildApps, buildPeers } from "./build.js";
import { parseOptions } from "./options.js";
import { OUTPUT } from "./paths.js";
import { withServer } from "./processes.js";
import { writePage } from "./report/page.js";
import { formatTables } from "./report/tables.js";
import type { Results } from "./results.js";
import { WORKLOADS } from "./workloads/index.js";

async function main(): Promise<void> {
  const { workloads, write, ...settings } = parseOptions(process.argv.slice(2));
  buildApps();
  if (settings.contestants.some(({ isPeer }) => isPeer)) buildPeers();
  mkdirSync(OUTPUT, { recursive: true });

  const results: Results = {};
  await withServer(async (origin) => {
    for (const name of workloads) {
      const startedAt = performance.now();
      Object.assign(results, await WORKLOADS[name]!({ ...settings, origin }));
      console.error(`${name}: ${Math.round((performance.now() - startedAt) / 1000)} s`);
    }
  });

  writeFileSync(join(OUTPUT, "results.json"), JSON.stringify(results));
  console.log(await formatTables(results));
  if (settings.profile) console.error(`Toolscope's profiles are in ${OUTPUT}.`);
  if (write) await writePage(results);
}

try {
  await main();
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
