import { readInput, sendReport } from "../processes.js";
import { CASES } from "./cases.js";

export interface LimitInput {
  origin: string;
  name: string;
}

export interface LimitReport {
  ms: number;
  peakResidentBytes: number;
}

const { origin, name } = readInput<LimitInput>();
const startedAt = performance.now();
await CASES[name]!(origin);
sendReport({
  ms: performance.now() - startedAt,
  peakResidentBytes: process.resourceUsage().maxRSS * 1024,
} satisfies LimitReport);
