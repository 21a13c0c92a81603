import { ContextLengthError, RetriesExhausted } from "../../errors";
import type { Message } from "../../messages/message";
import { trim } from "../../messages/trim";
import type { ToolSpec } from "../../providers/provider";
import type { Reply } from "../accumulator";
import type { Conversation } from "../conversation";
import type { Turn } from "../turn";
import { applyCut, type Cut, outputsIn } from "./cut";
import { messageTokens, overheadTokens, sum } from "./estimate";
import { MARGIN, type Refusal, refusalOf, scaleOf, scaleShownBy, windowAfter } from "./limit";
import { Planner } from "./plan";
import { cutIn, type Learned, learnedOf, toShortening } from "./state";
import { summarize } from "./summary";

/** Each resend about halves the request, so these cover one that is some hundred times too long. */
const MAX_RESENDS = 8;
const MAX_SUMMARY_TOKENS = 2000;

/** What a conversation's last request sent, so that the next has only its new messages to count. It is not stored. */
export interface Sent {
  readonly cut: Cut;
  readonly messages: readonly Message[];
  readonly tokens: number;
  readonly historyLength: number;
  /** As the latest usage has shown it. The stored one changes only with a cut. */
  readonly calibration?: Pick<Learned, "modelId" | "scale"> | undefined;
}

/** How a turn's requests are sent. */
export interface Senders {
  readonly reply: (messages: readonly Message[]) => Promise<Reply>;
  readonly summary: ((messages: readonly Message[]) => Promise<Reply>) | undefined;
  readonly signal: AbortSignal | undefined;
}

export function shortens({ limits, isInChat }: Conversation): boolean {
  return isInChat || limits.maxInputTokens !== Infinity;
}

/** Sends one turn's request so that it fits, and keeps what it learns in the turn's conversation. */
export class Shortener {
  readonly #before: Conversation;
  readonly #history: readonly Message[];
  #learned: Learned;
  /** Undefined while there is no limit to count against. */
  #sent: Sent | undefined;
  #refusal: Refusal | undefined;
  #hasCut = false;

  constructor(
    private readonly turn: Turn,
    private readonly tools: readonly ToolSpec[],
    private readonly senders: Senders,
  ) {
    const { model, shortening, sent, limits } = (this.#before = turn.conversation);
    this.#history = turn.outgoing.messages;
    this.#learned = learnedOf(shortening, model.modelId);
    if (sent?.calibration?.modelId === model.modelId) this.#learn(sent.calibration);
    if (shortening ?? limits.maxInputTokens !== Infinity) this.#sent = this.#count();
  }

  async send(): Promise<Reply> {
    if (this.#sent) await this.#fit();
    for (let resends = 0; ; resends++) {
      try {
        const reply = await this.senders.reply(this.#messages);
        this.#review(reply);
        return reply;
      } catch (thrown) {
        const error =
          thrown instanceof RetriesExhausted ? thrown.failures.at(-1)!.exception : thrown;
        if (!(error instanceof ContextLengthError)) throw thrown;
        if (resends < MAX_RESENDS && (await this.#fitAfter(error))) continue;
        // Cuts that did not help are not kept.
        this.turn.amend({ shortening: this.#before.shortening, sent: this.#before.sent });
        throw stillTooLong(this.#learned.modelId, error);
      }
    }
  }

  get #messages(): readonly Message[] {
    const { limits } = this.#before;
    const messages = this.#sent?.messages ?? this.#history;
    return limits.maxMessages < messages.length ? trim(messages, limits) : messages;
  }

  get #overhead(): number {
    return overheadTokens(this.tools, this.#before.format);
  }

  /** The estimated size of the request as it stands. */
  get #size(): number {
    const sent = (this.#sent ??= this.#count());
    const messages = this.#messages;
    return (
      this.#overhead + (messages === sent.messages ? sent.tokens : sum(messages, messageTokens))
    );
  }

  /** In the model's tokens. */
  get #limit(): number {
    return Math.min(this.#before.limits.maxInputTokens, this.#learned.window ?? Infinity);
  }

  #count(): Sent {
    const { sent, shortening } = this.#before;
    if (!sent) return this.#sentWith(cutIn(this.#history, shortening));
    const added = this.#history.slice(sent.historyLength);
    return {
      cut: sent.cut,
      messages: sent.messages.concat(added),
      tokens: sent.tokens + sum(added, messageTokens),
      historyLength: this.#history.length,
    };
  }

  #sentWith(cut: Cut): Sent {
    const messages = applyCut(this.#history, cut);
    const tokens = sum(messages, messageTokens);
    return { cut, messages, tokens, historyLength: this.#history.length };
  }

  /** Cuts before the request is first sent, if it is over the limit. */
  async #fit(): Promise<void> {
    const { scale, window = Infinity, isFull, modelId } = this.#learned;
    const { maxInputTokens } = this.#before.limits;
    const size = this.#size;
    if (size * scale <= this.#limit && !isFull) return;

    const planner = new Planner(this.#history, this.#sent!.cut, this.#overhead);
    // What was learned may be wrong, and only a request can correct it. So it alone never stops one.
    const lenient = maxInputTokens / Math.min(scale, 1);
    if (planner.least > lenient && size > lenient)
      throw overLimit(modelId, Math.ceil(planner.least * Math.min(scale, 1)), maxInputTokens);
    const afterFull = isFull ? planner.least + (size - planner.least) * MARGIN : Infinity;
    const limit = Math.min(
      ...[lenient, maxInputTokens / scale].filter((each) => each >= planner.least),
      ...[window / scale, afterFull].filter((each) => each >= planner.leastWithRound),
    );
    this.#learn({ isFull: undefined });
    if (size > limit) await this.#cut(planner, limit, true);
    else if (isFull) this.#store();
  }

  /** Cuts after a refusal. False if no shorter request could be accepted. */
  async #fitAfter(error: ContextLengthError): Promise<boolean> {
    const size = this.#size;
    const counted = scaleOf(error.inputTokens, size);
    const scale = counted ?? this.#learned.scale;
    const planner = new Planner(this.#history, this.#sent!.cut, this.#overhead);
    const { least } = planner;
    if (size <= least || least * Math.min(scale, 1) > (error.limitTokens ?? Infinity)) return false;

    this.#refusal = refusalOf(error, size, this.#messages);
    this.#learn({ scale, window: this.#windowAt(scale) });
    const limit = Math.min(this.#limit / scale, size * MARGIN);
    const isLimitKnown = error.limitTokens !== null;
    await this.#cut(planner, limit > least ? limit : least + (size - least) / 2, isLimitKnown);
    return this.#size < size;
  }

  async #cut(planner: Planner, limit: number, isLimitKnown: boolean): Promise<void> {
    const { summary: ask, signal } = this.senders;
    const history = this.#history;
    const earlier = this.#sent!.cut;
    const summaryTokens = ask ? Math.min(Math.floor(limit / 8), MAX_SUMMARY_TOKENS) : 0;
    let cut = planner.plan(limit, summaryTokens, isLimitKnown);
    if (ask && cut.from > earlier.from) {
      // The first message that stays may have the outputs of the last that goes.
      const end = cut.from + (outputsIn(history[cut.from]).length > 0 ? 1 : 0);
      const messages = history.slice(earlier.from, end);
      const task = { earlier: cut.summary, messages, inputTokens: limit * MARGIN, summaryTokens };
      cut = { ...cut, summary: (await summarize(task, ask, signal)) ?? cut.summary };
    }
    this.#sent = this.#sentWith(cut);
    this.#hasCut = true;
    // Now, so that a stream which breaks off does not lose its summary.
    this.#store();
  }

  /** Learns from a reply. The stored state changes only where a cut was made, or is due and would be missed. */
  #review(reply: Reply): void {
    const isFull = reply.finishReason === "context_length_exceeded";
    if (!this.#sent && !isFull) return;
    const size = this.#size;
    const withReply = size + messageTokens(reply.message);
    // A fallback may have answered.
    const { modelId } = this.turn.conversation.model;
    const stored = learnedOf(this.#before.shortening, modelId);
    if (modelId !== this.#learned.modelId) this.#learned = stored;

    const scale = scaleShownBy(reply, size, this.#limit) ?? this.#learned.scale;
    this.#learn({ scale, window: this.#windowAt(scale) });
    if (isFull) {
      // Only the provider's own count shows the window, since unseen reasoning may have filled it.
      const reached = reply.usage?.totalTokens;
      const window = scaleOf(reached, withReply) ? Math.ceil(reached! * MARGIN) : undefined;
      this.#learn({ isFull, window: window ?? this.#learned.window });
    }
    this.#sent = { ...this.#sent!, calibration: { modelId, scale } };
    const wouldBeMissed =
      withReply * scale > this.#limit && withReply * stored.scale <= this.#limit;
    if (this.#hasCut || isFull || wouldBeMissed) this.#store();
    else this.turn.amend({ sent: this.#sent });
  }

  #windowAt(scale: number): number | undefined {
    const { maxTokens } = this.#before.model.params;
    return (this.#refusal && windowAfter(this.#refusal, scale, maxTokens)) ?? this.#learned.window;
  }

  #learn(facts: Partial<Learned>): void {
    this.#learned = { ...this.#learned, ...facts };
  }

  #store(): void {
    const shortening = toShortening(this.#history, this.#sent!.cut, this.#learned);
    this.turn.amend({ shortening, sent: this.#sent });
  }
}

const REMEDY = "Send a shorter message, shorten the system messages, offer fewer tools";

function overLimit(modelId: string, inputTokens: number, limitTokens: number): ContextLengthError {
  return new ContextLengthError(
    `The request to model "${modelId}" cannot fit in maxInputTokens (${limitTokens}): its system messages, ` +
      `tools and the user's newest message alone take about ${inputTokens} tokens. ${REMEDY}, or raise maxInputTokens.`,
    { provider: modelId.split("/")[0]!, statusCode: 400, limitTokens, inputTokens },
  );
}

function stillTooLong(modelId: string, cause: ContextLengthError): ContextLengthError {
  const { provider, statusCode, code, requestId, limitTokens, inputTokens } = cause;
  return new ContextLengthError(
    `The request is too long for model "${modelId}"${limitTokens ? `, which takes ${limitTokens} tokens` : ""}, ` +
      `and leaving out old messages does not help. ${REMEDY}, lower maxTokens, or use a model with a larger window.`,
    {
      cause,
      provider,
      statusCode,
      code: code ?? undefined,
      requestId: requestId ?? undefined,
      limitTokens: limitTokens ?? undefined,
      inputTokens: inputTokens ?? undefined,
    },
  );
}
