import { type Check, MIB } from "../check.js";
import { runClient } from "../processes.js";
import { CASES } from "./cases.js";
import type { LimitInput, LimitReport } from "./client.js";

const QUICK_MS = 10_000;

/** Each case has a process of its own, so that running out of memory fails that case alone. */
export async function* checkLimits(origin: string, only: string): AsyncGenerator<Check> {
  const names = Object.keys(CASES).filter((name) => name.includes(only));
  if (names.length === 0)
    yield { name: "Limits", passed: false, measured: `no name has "${only}"` };
  for (const name of names) {
    const input: LimitInput = { origin, name };
    const { report, problem } = await runClient<LimitReport>(
      "limits/client.ts",
      input,
      2 * QUICK_MS,
    );
    yield report && !problem
      ? {
          name,
          passed: report.ms <= QUICK_MS,
          measured: `${report.ms.toFixed(0)} ms, ${(report.peakResidentBytes / MIB).toFixed(0)} MiB resident at most`,
        }
      : { name, passed: false, measured: problem! };
  }
}
