// The form in which a cut is stored, and how it is found again in a history that was rebuilt.
import type { Message } from "../../messages/message";
import { digest } from "../../schema/canonical";
import { isRecord, withoutUndefined } from "../../schema/json-schema";
import { type Cut, NO_CUT, outputsIn, wordsIn } from "./cut";

/** A place in a history. The hash is of the messages just before it, so it is found although the prompt has grown. */
interface Mark {
  readonly at: number;
  readonly hash: string;
}

/** What is known of one model's window. */
export interface Learned {
  /** The model that the figures hold for. */
  readonly modelId: string;
  /** Its tokens for each estimated one. */
  readonly scale: number;
  /** The most to send, in its tokens, as its refusals have shown. */
  readonly window?: number | undefined;
  /** Set where the last reply ran out of room, so that a cut is due. */
  readonly isFull?: true | undefined;
}

/** How a long conversation is being shortened. It is plain JSON; treat it as opaque. */
export interface Shortening extends Learned {
  readonly dropped?: Mark & {
    readonly wordsBack: number;
    readonly recapTokens: number;
    readonly summary?: string | undefined;
  };
  readonly cleared?: Mark;
  readonly clipped?: Mark & { readonly tokens: number };
}

const HASHED_MESSAGES = 3;
/** How many messages a prompt may gain or lose. */
const MAX_SHIFT = 200;

/** It leaves out what a store may rewrite, such as the order of a result's keys, and the system messages. */
function hashBefore(history: readonly Message[], at: number): string {
  const outline = history.slice(Math.max(at - HASHED_MESSAGES, 0), at).flatMap((message) => {
    if (message.role === "system") return [];
    const parts = message.content.map((part) => {
      if (part.type === "text") return [part.text.length, part.text.slice(0, 200)];
      return "id" in part ? [part.id, part.name] : part.type;
    });
    return [message.role, parts];
  });
  return digest(JSON.stringify(outline)).slice(0, 16);
}

export function toShortening(history: readonly Message[], cut: Cut, learned: Learned): Shortening {
  const { from, wordsFrom, summary, recapTokens, clearedTo, clippedTo, clipTokens } = cut;
  const mark = (at: number): Mark => ({ at, hash: hashBefore(history, at) });
  // Right after the last cleared output, where a regeneration of later replies does not move it.
  let clearedEnd = clearedTo;
  while (clearedEnd > from && outputsIn(history[clearedEnd - 1]).length === 0) clearedEnd--;
  const dropped = { wordsBack: from - wordsFrom, recapTokens, ...(summary && { summary }) };
  return {
    ...(withoutUndefined(learned) as Learned),
    ...(from > 0 && { dropped: { ...mark(from), ...dropped } }),
    ...(clearedEnd > from && { cleared: mark(clearedEnd) }),
    ...(clippedTo > Math.max(clearedTo, from) && {
      clipped: { ...mark(clippedTo), tokens: clipTokens },
    }),
  };
}

const isCount = (value: unknown): value is number =>
  Number.isSafeInteger(value) && (value as number) >= 0;

/** The nearest place that has the mark's hash, or 0. */
function locate(history: readonly Message[], mark: Mark | undefined): number {
  if (!isRecord(mark) || !isCount(mark.at)) return 0;
  for (let shift = 0; shift <= MAX_SHIFT; shift++) {
    for (const at of new Set([mark.at + shift, mark.at - shift]))
      if (at > 0 && at <= history.length && hashBefore(history, at) === mark.hash) return at;
  }
  return 0;
}

/** The parts of a stored cut that fit this history. It comes from a store, so nothing in it is trusted to. */
export function cutIn(history: readonly Message[], stored: Shortening | undefined): Cut {
  const { dropped, cleared, clipped } = stored ?? {};
  let cut = NO_CUT;
  const from = locate(history, dropped);
  if (from > 0 && isCount(dropped!.wordsBack) && isCount(dropped!.recapTokens)) {
    const { wordsBack, recapTokens, summary } = dropped!;
    const wordsFrom = Math.max(from - wordsBack, 0);
    const text = typeof summary === "string" ? summary : undefined;
    const keepsWords = history.findLastIndex((each) => wordsIn(each).length > 0) >= wordsFrom;
    if (keepsWords) cut = { ...cut, from, wordsFrom, recapTokens, summary: text };
  }
  // The outputs that the model is about to read are not old, even if they once were.
  const clearedTo = Math.min(locate(history, cleared), history.length - 1);
  if (clearedTo > 0) cut = { ...cut, clearedTo };
  const clippedTo = locate(history, clipped);
  if (clippedTo > 0 && isCount(clipped!.tokens))
    cut = { ...cut, clippedTo, clipTokens: clipped!.tokens };
  return cut;
}

/** What a stored state knows of this model. */
export function learnedOf(stored: Shortening | undefined, modelId: string): Learned {
  if (stored?.modelId !== modelId) return { modelId, scale: 1 };
  const { scale, window, isFull } = stored;
  return {
    modelId,
    scale: Number.isFinite(scale) && scale > 0 ? scale : 1,
    window: isCount(window) && window > 0 ? window : undefined,
    isFull: isFull === true || undefined,
  };
}
