import { FinishReason, type Usage } from "../../messages/chunks";
import { isRecord } from "../../schema/json-schema";
import type { ProviderRequest } from "../provider";
import { ReportedFailure } from "../shared/failures";
import { type PartWriter, toUsage } from "../shared/part-writer";
import type { Decoder } from "../shared/reply-reader";
import { CallAssembler } from "./call-assembler";
import type { WireChoice, WireCompletion, WireMessage, WireUsage } from "./wire";

const FINISH_REASONS = new Map<unknown, FinishReason>([
  ["length", FinishReason.MAX_TOKENS],
  ["content_filter", FinishReason.REFUSAL],
  // Mistral's word for a full context window.
  ["model_length", FinishReason.CONTEXT_LENGTH_EXCEEDED],
]);

export class ChatDecoder implements Decoder {
  isComplete = false;
  #finishReason: FinishReason | undefined;
  #usage: WireUsage | undefined;
  #raw: WireMessage | undefined;
  #assembler: CallAssembler | undefined;
  #reasoning: string | undefined;
  readonly #details: Record<string, unknown>[] = [];
  /** Content that came in the middle of a call. It follows the calls, since parts cannot overlap. */
  readonly #held: WireMessage[] = [];

  constructor(
    private readonly request: ProviderRequest,
    private readonly writer: PartWriter,
  ) {}

  whole({ choices, usage }: WireCompletion): void {
    const choice = choices![0]!;
    this.#noteEnding(choice);
    const message = (this.#raw = choice.message!);
    if (!isRecord(choice.message)) throw new TypeError("No message.");
    this.#content(message);
    for (const call of message.tool_calls ?? []) {
      this.writer.call(call.id, call.function?.name);
      this.writer.args(call.function?.arguments);
    }
    this.#usage = usage ?? undefined;
  }

  event({ choices, usage }: WireCompletion): void {
    if (usage) this.#usage = usage;
    const choice = choices?.[0];
    if (!choice) return;
    this.#noteEnding(choice);
    const { delta } = choice;
    if (!delta) return;
    if (typeof delta.reasoning_content === "string")
      this.#reasoning = (this.#reasoning ?? "") + delta.reasoning_content;
    for (const detail of delta.reasoning_details ?? []) this.#addDetail(detail);
    if (this.#assembler?.isWriting) this.#held.push(delta);
    else this.#content(delta);
    for (const fragment of delta.tool_calls ?? [])
      (this.#assembler ??= new CallAssembler(this.writer, this.request.tools)).add(fragment);
  }

  end(): void {
    this.#assembler?.finish();
    // After a cut, the call has to stay the last part, which is what marks it as cut off.
    if (!this.#finishReason) for (const delta of this.#held) this.#content(delta);
    const raw = this.#raw ?? {
      reasoning_content: this.#reasoning,
      reasoning_details: this.#details.length > 0 ? this.#details : undefined,
      tool_calls: this.#assembler?.calls.map(({ extra_content }) => ({ extra_content })),
    };
    // Some servers say "tool_calls" although the token limit cut the last call short.
    const usedAll =
      (this.#usage?.completion_tokens ?? 0) >= (this.request.params.maxTokens ?? Infinity);
    if (raw.tool_calls?.length && usedAll) this.#finishReason ??= FinishReason.MAX_TOKENS;
    this.writer.finish(this.#finishReason, this.#usage && decodeUsage(this.#usage), raw);
  }

  #noteEnding({ error, finish_reason: finish }: WireChoice): void {
    // Relays report failures inside a 200.
    if (error || finish === "error")
      throw new ReportedFailure(error ?? "the reply ended with an error");
    if (!finish) return;
    this.isComplete = true;
    this.#finishReason ??= FINISH_REASONS.get(finish);
  }

  #content({ content, refusal, reasoning, reasoning_content: thought }: WireMessage): void {
    const { writer } = this;
    writer.thought(thought ?? reasoning);
    if (typeof content === "string") writer.text(content);
    // Mistral lists thinking and text parts.
    else
      for (const part of content ?? [])
        for (const each of part.thinking ?? [part])
          writer[part.thinking ? "thought" : "text"](each.text);
    if (!refusal) return;
    writer.text(refusal);
    this.#finishReason = FinishReason.REFUSAL;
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

function decodeUsage(raw: WireUsage): Usage {
  const {
    prompt_tokens: input = 0,
    completion_tokens: completion = 0,
    prompt_tokens_details: cache,
  } = raw;
  const reasoning = raw.completion_tokens_details?.reasoning_tokens ?? 0;
  // xAI leaves reasoning out of completion_tokens, which shows in the total.
  const output = completion + (raw.total_tokens === input + completion + reasoning ? reasoning : 0);
  return toUsage(
    {
      input,
      output,
      reasoning,
      cacheRead: cache?.cached_tokens ?? raw.cached_tokens,
      cacheWrite: cache?.cache_write_tokens,
    },
    raw,
  );
}
