import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, totalmem, type } from "node:os";
import { join } from "node:path";
import { version as esbuildVersion } from "esbuild";
import { format, resolveConfig } from "prettier";
import { DOCS, PEERS } from "../paths.js";
import type { Results } from "../results.js";
import { drawChart } from "./chart.js";
import { formatTables } from "./tables.js";

const REGION = /(?<=<!-- bench:start.*-->\n)[^]*(?=<!-- bench:end -->)/;

function conditions(): string {
  const manifest = readFileSync(join(PEERS, "package.json"), "utf8");
  // The peers are pinned exactly, so these are the installed versions.
  const { dependencies } = JSON.parse(manifest) as { dependencies: Record<string, string> };
  const versions = Object.entries({ ...dependencies, esbuild: esbuildVersion });
  const memory = Math.round(totalmem() / 2 ** 30);
  return `### Conditions

- Command: \`npm run bench -- --write\`, on ${new Date().toISOString().slice(0, 10)}
- Machine: ${availableParallelism()} cores of ${cpus()[0]?.model.trim()}, ${memory} GiB, ${type()} ${process.arch}
- Versions: Node ${process.versions.node}, ${versions.map(([name, version]) => `\`${name}\` ${version}`).join(", ")}
`;
}

export async function writePage(results: Results): Promise<void> {
  const filepath = join(DOCS, "performance.md");
  const page = readFileSync(filepath, "utf8");
  if (!REGION.test(page))
    throw new Error(`${filepath} has lost its bench:start or bench:end mark.`);
  const chart =
    "![Bars of Toolscope's cost beside a peer's, from the table of targets](performance.svg)";
  const generated = ["", chart, await formatTables(results), conditions(), ""].join("\n\n");
  const options = { ...(await resolveConfig(filepath)), filepath };
  writeFileSync(
    filepath,
    await format(
      page.replace(REGION, () => generated),
      options,
    ),
  );
  writeFileSync(join(DOCS, "performance.svg"), drawChart(results));
}
