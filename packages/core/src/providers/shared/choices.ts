import type { FinishReason } from "../../messages/chunks";
import { isRecord } from "../../schema/json-schema";
import type { ProviderRequest } from "../provider";
import { isEnding, readEnding } from "./endings";
import { unsupported } from "./params";

/**
 * The choices, or candidates, of one reply. Some relays spread a reply over several, so the calls of
 * all count. Its text is that of the first choice to have any; other text is a rival version of it.
 */
export class Choices {
  hasEnding = false;
  finishReason: FinishReason | undefined;
  #speaker: number | undefined;
  readonly #rivals = new Set<number>();
  readonly #callers = new Set<number>();
  /** The choices that have sent a piece of a call since they last ended. */
  readonly #open = new Set<number>();

  get hasOpenCalls(): boolean {
    return this.#open.size > 0;
  }

  /** Whether a choice's text and thoughts belong to the reply. */
  isRead(choice: number, hasText: boolean): boolean {
    if (hasText && (this.#speaker ??= choice) !== choice) this.#rivals.add(choice);
    return this.#rivals.size === 0 || !this.#rivals.has(choice);
  }

  noteCall(choice: number): void {
    this.#callers.add(choice);
    this.#open.add(choice);
  }

  noteEnding(choice: number, word: unknown): void {
    if (!isEnding(word) || (this.#rivals.has(choice) && !this.#callers.has(choice))) return;
    const finishReason = readEnding(word);
    this.finishReason ??= finishReason;
    this.hasEnding = true;
    this.#open.delete(choice);
  }
}

/** Where several versions of a reply are asked for, the calls of each would run. */
export function refuseRivalCalls(
  request: ProviderRequest,
  extras: readonly (Readonly<Record<string, unknown>> | undefined)[],
): void {
  let count: unknown;
  for (const extra of extras) {
    const config = extra?.generationConfig;
    count = extra?.n ?? (isRecord(config) ? config.candidateCount : undefined) ?? count;
  }
  if (Number(count) > 1 && request.tools.length > 0)
    unsupported(
      request,
      "tools and more than one choice",
      "Take n or candidateCount out of extraBody, and send one request for each.",
    );
}
