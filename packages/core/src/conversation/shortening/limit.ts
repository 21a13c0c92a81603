// What replies and refusals teach of a model's token counts and of its window.
import type { ContextLengthError } from "../../errors";
import type { Message } from "../../messages/message";
import type { Reply } from "../accumulator";
import { wordsIn } from "./cut";

/** The share of a window that is filled, which leaves room for the reply and for error in the estimates. */
export const MARGIN = 0.9;
// Below it, a server has truncated the input or has not counted its cache.
const MIN_SCALE = 0.4;
const MAX_SCALE = 4;

/** A provider's refusal of a request, with that request's estimated size. */
export interface Refusal {
  readonly error: ContextLengthError;
  readonly estimate: number;
  /** Whether that size may be far from what the provider refused. */
  readonly isGuess: boolean;
}

export function refusalOf(
  error: ContextLengthError,
  estimate: number,
  sent: readonly Message[],
): Refusal {
  const hasFiles = sent
    .flatMap(wordsIn)
    .some((part) => part.type === "audio" || part.type === "document");
  // That status is about bytes, which say little of tokens.
  return { error, estimate, isGuess: hasFiles || error.statusCode === 413 };
}

/** A model's tokens for each estimated one. Undefined where its figure cannot be believed. */
export function scaleOf(reported: number | null | undefined, estimate: number): number | undefined {
  const ratio = (reported ?? 0) / estimate;
  return ratio >= MIN_SCALE ? Math.ceil(Math.min(ratio, MAX_SCALE) * 100) / 100 : undefined;
}

/** As `scaleOf`, unless the reply's figure has much in it besides the messages. */
export function scaleShownBy(
  { usage }: Reply,
  estimate: number,
  limit: number,
): number | undefined {
  // A provider's own preamble outweighs a short prompt, and a search adds its pages.
  const isTelling = estimate >= Math.min(limit / 8, 4000) && !usage?.providerToolUsage?.length;
  return isTelling ? scaleOf(usage?.inputTokens, estimate) : undefined;
}

/** The most to send from now on, in the model's tokens. Undefined if the refusal does not show it. */
export function windowAfter(
  { error: { limitTokens, inputTokens }, estimate, isGuess }: Refusal,
  scale: number,
  maxTokens = 0,
): number | undefined {
  const refused = inputTokens ?? (isGuess ? Infinity : estimate * scale);
  if (!limitTokens) return refused === Infinity ? undefined : Math.ceil(refused * MARGIN);
  // One odd refusal must not shrink a chat's window for good.
  const usable = Math.max(Math.min(limitTokens - maxTokens, refused), limitTokens / 4);
  return Math.ceil(usable * MARGIN);
}
