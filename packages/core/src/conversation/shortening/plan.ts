// Chooses a cut: old results first, then old runs, then the current run's rounds, and last its newest results.
import type { Message } from "../../messages/message";
import {
  type Cut,
  MAX_CALL_LIST_TOKENS,
  NOTICE_TOKENS,
  outputsIn,
  SUMMARY_FRAME_TOKENS,
  wordsIn,
} from "./cut";
import { FRAME_TOKENS, messageTokens, partTokens, sum, textTokens } from "./estimate";
import { clearedTokens, fairShare, MIN_CLIPPED_TOKENS } from "./results";

const wordTokens = (message: Message): number => sum(wordsIn(message), partTokens);

/** Plans the cut that follows an earlier one. What that has left out stays out. Sizes are estimates. */
export class Planner {
  /** The size of what is never left out: tools, system messages and the user's newest words. */
  readonly least: number;
  /** As `least`, with the last reply and a notice for each of its outputs. */
  readonly leastWithRound: number;
  readonly #newestWords: number;
  /** Where the last message begins or, if that has outputs, the reply with their calls. */
  readonly #tail: number;
  readonly #results: readonly number[];
  /** The size of the tail without its results and words. */
  readonly #ofCalls: number;

  constructor(
    private readonly history: readonly Message[],
    private readonly earlier: Cut,
    overhead: number,
  ) {
    const newest = history.findLastIndex((message) => wordsIn(message).length > 0);
    const ofSystem = sum(history, (each) => (each.role === "system" ? messageTokens(each) : 0));
    this.#newestWords = Math.max(newest, 0);
    this.least = overhead + ofSystem + NOTICE_TOKENS + wordTokens(history[this.#newestWords]!);

    const outputs = outputsIn(history.at(-1));
    this.#tail = Math.max(history.length - (outputs.length > 0 ? 2 : 1), earlier.from);
    this.#results = this.#tail < history.length ? outputs.map(partTokens) : [];
    this.#ofCalls = sum(history.slice(this.#tail), (each) => sizeBesidesWords(each, () => 0));
    const ofNotices = sum(this.#results, (size) => Math.min(size, MIN_CLIPPED_TOKENS));
    this.leastWithRound = this.least + this.#ofCalls + ofNotices;
  }

  /**
   * A cut to about half of `limit`, which is `least` or more.
   * @param summaryTokens The room to leave for a new summary.
   * @param isLimitKnown If not, the history is not given up for results that may prove too large anyway.
   */
  plan(limit: number, summaryTokens: number, isLimitKnown: boolean): Cut {
    const { history } = this;
    const [tail, results, ofCalls] = [this.#tail, this.#results, this.#ofCalls];
    const [keptFrom, fixed] = this.#wordsToKeep(limit);
    const wholeFloor = fixed + ofCalls + sum(results, (size) => size);
    const clippedFloor = fixed + this.leastWithRound - this.least;
    const spareAbove = (floor: number): number =>
      Math.floor(Math.max(limit / 2 - floor, (limit - floor) / 3));

    if (wholeFloor <= Math.min(limit, isLimitKnown ? limit : (clippedFloor + limit) / 2)) {
      const spare = spareAbove(wholeFloor);
      return (
        this.#clearResults(tail, keptFrom, spare) ??
        this.#dropRuns(tail, keptFrom, spare, summaryTokens)[0]
      );
    }
    if (clippedFloor > limit) {
      // Not even the last reply fits.
      return this.#dropRuns(history.length, keptFrom, spareAbove(fixed), summaryTokens, true)[0];
    }
    // No sacrifice would make these results fit, so they share the room with the history.
    const spare = spareAbove(clippedFloor);
    const [cut, used] = this.#dropRuns(tail, keptFrom, Math.floor(spare / 2), summaryTokens);
    const share = fairShare(results, clippedFloor - fixed - ofCalls + spare - used);
    return { ...cut, clippedTo: history.length, clipTokens: Math.max(share, MIN_CLIPPED_TOKENS) };
  }

  /** Words beside outputs may only amend the run's request, so that stays too unless it is large. */
  #wordsToKeep(limit: number): [from: number, least: number] {
    const { history, earlier, least } = this;
    let from = this.#newestWords;
    while (from > earlier.wordsFrom && !isPrompt(history[from]!)) from--;
    const more = sum(history.slice(from, this.#newestWords), wordTokens);
    return more <= (limit - this.leastWithRound) / 4
      ? [from, least + more]
      : [this.#newestWords, least];
  }

  /** Undefined if clearing every old result would not bring the old messages down to `spare`. */
  #clearResults(tail: number, keptFrom: number, spare: number): Cut | undefined {
    const { history, earlier } = this;
    let size = this.#sizeCleared(tail, keptFrom);
    if (size > spare) return undefined;
    let clearedTo = tail;
    for (; clearedTo > Math.max(earlier.clearedTo, earlier.from); clearedTo--) {
      const cap = clearedTo === earlier.clippedTo ? earlier.clipTokens : Infinity;
      size += sum(
        outputsIn(history[clearedTo - 1]),
        (output) => Math.min(partTokens(output), cap) - clearedTokens(output),
      );
      if (size > spare) break;
    }
    return { ...earlier, clearedTo };
  }

  /** Clears all old results, and leaves out the oldest messages until the rest fit in `spare`. It also gives their size. */
  #dropRuns(
    tail: number,
    keptFrom: number,
    spare: number,
    summaryTokens: number,
    dropsAll = false,
  ): [Cut, number] {
    const { history, earlier } = this;
    const base = { ...earlier, clearedTo: tail, clippedTo: 0, clipTokens: 0 };
    const whole = this.#sizeCleared(tail, keptFrom);
    if (whole <= spare && !dropsAll) return [base, whole];

    const ofSummary = Math.max(summaryTokens, textTokens(earlier.summary ?? ""));
    const wanted = MAX_CALL_LIST_TOKENS + (ofSummary && ofSummary + SUMMARY_FRAME_TOKENS);
    const recapTokens = Math.min(wanted, Math.floor(spare * (ofSummary ? 0.75 : 0.5)));
    let [from, used, size] = [tail, recapTokens, recapTokens];
    for (let at = tail - 1; at >= earlier.from && !dropsAll; at--) {
      const message = history[at]!;
      size += this.#oldSize(at, keptFrom);
      if (size > spare) break;
      // An old run goes whole. Only the current one is cut between its rounds.
      const isStart = at > keptFrom ? message.role === "assistant" : wordsIn(message).length > 0;
      if (isStart) [from, used] = [at, size];
    }
    // A notice would be untrue where only system messages come before.
    if (history.findIndex(({ role }) => role !== "system") >= from) return [base, whole];
    return [{ ...base, from, wordsFrom: Math.min(from, keptFrom), recapTokens }, used];
  }

  /** The size of all that comes before `tail` and is not in `least`, with its results cleared. */
  #sizeCleared(tail: number, keptFrom: number): number {
    const { from, wordsFrom, recapTokens } = this.earlier;
    let size =
      recapTokens + sum(this.history.slice(wordsFrom, Math.min(from, keptFrom)), wordTokens);
    for (let at = from; at < tail; at++) size += this.#oldSize(at, keptFrom);
    return size;
  }

  #oldSize(at: number, keptFrom: number): number {
    const message = this.history[at]!;
    return sizeBesidesWords(message, clearedTokens) + (at < keptFrom ? wordTokens(message) : 0);
  }
}

function isPrompt(message: Message): boolean {
  return message.role === "user" && outputsIn(message).length === 0;
}

function sizeBesidesWords(message: Message, ofOutput: typeof clearedTokens): number {
  if (message.role === "system") return 0;
  if (message.role === "assistant") return messageTokens(message);
  return FRAME_TOKENS + sum(outputsIn(message), ofOutput);
}
