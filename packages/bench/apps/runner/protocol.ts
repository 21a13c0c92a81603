import type { ConversationName } from "../scenario/conversations.js";

export type Job =
  | { kind: "loop"; conversation: ConversationName; injectFetch?: boolean }
  | { kind: "text" }
  | { kind: "partials"; kilobytes: number; cpuCapMs: number };

/** Repeats the job until either limit is reached, and at least once. */
export interface Batch {
  maxRuns: number;
  maxCpuMs?: number;
  atOnce?: number;
}

export interface Sample {
  /** For one run */
  cpuMs: number;
  peakMiB: number;
  partials?: number;
  /** The share of the stream that had been read, if the run reached its cap */
  stoppedAt?: number;
}
