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

export function addUsage(total: TotalUsage, more: TotalUsage | null): TotalUsage {
  if (!more) return total;
  // Middleware may give a reply with only some of the figures.
  return {
    inputTokens: total.inputTokens + (more.inputTokens || 0),
    outputTokens: total.outputTokens + (more.outputTokens || 0),
    cacheReadTokens: total.cacheReadTokens + (more.cacheReadTokens || 0),
    cacheWriteTokens: total.cacheWriteTokens + (more.cacheWriteTokens || 0),
    reasoningTokens: total.reasoningTokens + (more.reasoningTokens || 0),
    totalTokens: total.totalTokens + (more.totalTokens || 0),
  };
}
