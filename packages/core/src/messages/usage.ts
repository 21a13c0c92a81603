import type { Usage } from "./chunks";

/** The tokens of every request of a run so far, those of the runs inside its tools included. */
export type TotalUsage = Omit<Usage, "raw" | "providerToolUsage">;

export const NO_USAGE: TotalUsage = Object.freeze({
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  reasoningTokens: 0,
  totalTokens: 0,
});

const USAGE_KEYS = Object.keys(NO_USAGE) as (keyof TotalUsage)[];

export function addUsage(total: TotalUsage, more: TotalUsage | null): TotalUsage {
  const sum = { ...total };
  for (const key of USAGE_KEYS) sum[key] += more?.[key] ?? 0;
  return sum;
}
