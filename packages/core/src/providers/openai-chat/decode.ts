import { FinishReason } from "../../messages/chunks";
import type { JsonSource } from "../../schema/exact-numbers";
import { isRecord } from "../../schema/json-schema";
import type { Emit, ProviderRequest } from "../provider";
import { Choices } from "../shared/choices";
import { Decoder } from "../shared/decoder";
import { ReportedFailure } from "../shared/failures";
import type { Counts } from "../shared/part-writer";
import type { QueuedCall } from "../shared/queued-call";
import { CallAssembler } from "./call-assembler";
import type { WireChoice, WireCompletion, WireMessage, WireToolCall, WireUsage } from "./wire";

export class ChatDecoder extends Decoder {
  readonly #passage = this.queue.passage();
  readonly #choices = new Choices();
  #isRefusal = false;
  #sawDone = false;
  #hasOldCall = false;
  #usage: WireUsage | undefined;
  /** Of a reply that came whole. */
  #message: WireMessage | undefined;
  readonly #wireCalls = new Map<QueuedCall, WireToolCall>();
  #assembler: CallAssembler | undefined;
  #reasoning: string | undefined;
  readonly #details: Record<string, unknown>[] = [];

  constructor(
    private readonly request: ProviderRequest,
    emit: Emit,
  ) {
    super(emit);
  }

  get isComplete(): boolean {
    return this.#choices.hasEnding && (this.#sawDone || !this.#choices.hasOpenCalls);
  }

  whole({ choices, usage }: WireCompletion, source: JsonSource): void {
    for (const [position, choice] of choices!.entries()) {
      const { message } = choice;
      if (message) this.#content(position, message);
      this.#passage.stop();
      for (const wire of message?.tool_calls ?? []) {
        this.#choices.noteCall(position);
        const call = this.queue.call(wire.id, wire.function?.name);
        call.signature = wire.extra_content;
        call.settle(source.textOf(wire.function?.arguments));
        this.#wireCalls.set(call, wire);
      }
      this.#noteEnding(position, choice);
      if (!isRecord(choice.message)) throw new TypeError("No message.");
      this.#message = this.#message ? withReasoningOf(message!, this.#message) : message;
    }
    if (!this.#message) throw new TypeError("No choice.");
    this.#usage = usage ?? undefined;
  }

  event({ choices, usage }: WireCompletion, source: JsonSource): void {
    if (usage) this.#usage = usage;
    for (let position = 0; position < (choices?.length ?? 0); position++) {
      const choice = choices![position]!;
      const index = choice.index ?? position;
      if (choice.delta) this.#delta(index, choice.delta, source);
      this.#noteEnding(index, choice);
    }
  }

  override done(): void {
    this.#sawDone = true;
  }

  end(): void {
    // Some servers say "tool_calls" although the token limit cut the last call short.
    const usedAll =
      this.queue.calls.length > 0 &&
      (this.#usage?.completion_tokens ?? 0) >= (this.request.params.maxTokens ?? Infinity);
    const finishReason = this.#isRefusal
      ? FinishReason.REFUSAL
      : (this.#choices.finishReason ?? (usedAll ? FinishReason.MAX_TOKENS : undefined));
    this.#assembler?.checkNames();
    if (this.#hasOldCall && this.queue.calls.length === 0)
      throw new ReportedFailure({
        code: "invalid_function_call",
        message: "the reply has a function_call, which tool_calls has replaced; update the server",
      });
    this.queue.end(finishReason, this.#choices.hasEnding);
    this.writer.finish(finishReason, this.#usage && decodeUsage(this.#usage), this.#rawMessage());
  }

  #rawMessage(): WireMessage {
    const message = this.#message ?? {
      reasoning_content: this.#reasoning,
      reasoning_details: this.#details.length > 0 ? this.#details : undefined,
    };
    const calls = this.queue.calls
      .filter(({ isRepeat }) => !isRepeat)
      .map((call): WireToolCall => {
        const wire = this.#wireCalls.get(call);
        return call.signature ? { ...wire, extra_content: call.signature } : (wire ?? {});
      });
    return calls.length > 0 ? { ...message, tool_calls: calls } : message;
  }

  #delta(choice: number, delta: WireMessage, source: JsonSource): void {
    if (this.#content(choice, delta)) {
      if (typeof delta.reasoning_content === "string")
        this.#reasoning = (this.#reasoning ?? "") + delta.reasoning_content;
      for (const detail of delta.reasoning_details ?? []) this.#addDetail(detail);
    }
    for (const fragment of delta.tool_calls ?? []) {
      this.#passage.stop();
      this.#choices.noteCall(choice);
      this.#assembler ??= new CallAssembler(this.queue, this.request.tools);
      this.#assembler.add(choice, fragment, source.textOf(fragment.function?.arguments));
    }
  }

  #noteEnding(index: number, { error, finish_reason: finish }: WireChoice): void {
    // Relays report failures inside a 200.
    if (error) throw new ReportedFailure(error);
    this.#choices.noteEnding(index, finish);
  }

  /** False if it belongs to a rival of the reply's text, and is passed over. */
  #content(choice: number, message: WireMessage): boolean {
    const { content, refusal, reasoning, reasoning_content: thought } = message;
    if (message.function_call?.name) this.#hasOldCall = true;
    if (!this.#choices.isRead(choice, Boolean(content?.length || refusal))) return false;
    const passage = this.#passage;
    passage.add("thought", thought ?? reasoning);
    if (typeof content === "string") passage.add("text", content);
    // Mistral lists thinking and text parts.
    else
      for (const part of content ?? [])
        for (const each of part.thinking ?? [part])
          passage.add(part.thinking ? "thought" : "text", each.text);
    if (refusal) {
      passage.add("text", refusal);
      this.#isRefusal = true;
    }
    return true;
  }

  /** OpenRouter streams one block of reasoning as pieces, with its signature on the last. */
  #addDetail(detail: Record<string, unknown>): void {
    const last = this.#details.at(-1);
    const field =
      detail.type === "reasoning.text"
        ? "text"
        : detail.type === "reasoning.summary"
          ? "summary"
          : undefined;
    if (!field || !last || last.type !== detail.type || last.index !== detail.index)
      this.#details.push({ ...detail });
    else
      Object.assign(last, detail, {
        [field]: [last[field], detail[field]].join(""),
        signature: detail.signature || last.signature,
      });
  }
}

/** The reasoning state may stand in any choice, and has to go back with the calls. */
function withReasoningOf(other: WireMessage, message: WireMessage): WireMessage {
  return {
    ...message,
    reasoning_content: message.reasoning_content ?? other.reasoning_content,
    reasoning_details: message.reasoning_details ?? other.reasoning_details,
  };
}

function decodeUsage(raw: WireUsage): Counts {
  const {
    prompt_tokens: input = 0,
    completion_tokens: completion = 0,
    prompt_tokens_details: cache,
  } = raw;
  const reasoning = raw.completion_tokens_details?.reasoning_tokens ?? 0;
  // xAI leaves reasoning out of completion_tokens, which shows in the total.
  const output = completion + (raw.total_tokens === input + completion + reasoning ? reasoning : 0);
  const cacheRead = cache?.cached_tokens ?? raw.cached_tokens;
  return { input, output, reasoning, cacheRead, cacheWrite: cache?.cache_write_tokens, raw };
}
