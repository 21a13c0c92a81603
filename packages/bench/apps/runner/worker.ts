// One contestant's process. It answers each batch with a sample, and dies of any wrong result.
import { on } from "node:events";
import { type Findings, prepare } from "./jobs.js";
import type { Batch, Job, Sample } from "./protocol.js";
import { cpuMs, peakMiB } from "./usage.js";

let startedAt = 0;

function report(cpuPerRun: number, findings?: Findings): void {
  process.send!({ cpuMs: cpuPerRun, peakMiB: peakMiB(), ...findings } satisfies Sample);
}

const batches = on(process, "message") as AsyncIterable<[Batch]>;
process.on("disconnect", () => process.exit());

const run = await prepare(process.argv[2]!, JSON.parse(process.argv[3]!) as Job, (findings) => {
  report(cpuMs() - startedAt, findings);
  process.exit();
});

for await (const [{ maxRuns, maxCpuMs = Infinity, atOnce = 1 }] of batches) {
  const checks = [];
  let spent: number;
  startedAt = cpuMs();
  do {
    checks.push(await run(atOnce));
    spent = cpuMs() - startedAt;
  } while (checks.length < maxRuns && spent < maxCpuMs);
  report(spent / checks.length / atOnce, checks.map((check) => check?.()).at(-1));
}
