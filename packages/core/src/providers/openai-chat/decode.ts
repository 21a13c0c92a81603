import { type Chunk, FinishReason, type Usage } from "../../messages/chunks";
import type { WireCompletion, WireMessage, WireToolCall, WireUsage } from "./wire";

const FINISH_REASONS = new Map<unknown, FinishReason>([
  ["length", FinishReason.MAX_TOKENS],
  ["content_filter", FinishReason.REFUSAL],
  // Mistral's word for a full context window.
  ["model_length", FinishReason.CONTEXT_LENGTH_EXCEEDED],
]);

export function decodeCompletion(
  completion: WireCompletion,
  maxTokens: number | undefined,
  emit: (chunk: Chunk) => void,
): void {
  const [{ message, finish_reason: finish }] = completion.choices;
  const refusal = typeof message.refusal === "string" ? message.refusal : "";
  const calls = message.tool_calls ?? [];

  for (const delta of [textOf(message), refusal]) {
    if (delta === "") continue;
    emit({ type: "text_start_chunk" });
    emit({ type: "text_chunk", delta });
    emit({ type: "text_end_chunk" });
  }
  for (const call of calls) {
    emit({
      type: "tool_call_start_chunk",
      id: stringOf(call.id),
      name: stringOf(call.function?.name),
    });
    emit({ type: "tool_call_chunk", delta: argumentsOf(call) });
    emit({ type: "tool_call_end_chunk" });
  }

  let finishReason = refusal === "" ? FINISH_REASONS.get(finish) : FinishReason.REFUSAL;
  // Some servers say "tool_calls" although the token limit cut the last call short.
  const usedAll = (completion.usage?.completion_tokens ?? 0) >= (maxTokens ?? Infinity);
  if (calls.length > 0 && usedAll) finishReason ??= FinishReason.MAX_TOKENS;

  if (finishReason) emit({ type: "finish_reason_chunk", finishReason });
  if (completion.usage) emit({ type: "usage_chunk", usage: decodeUsage(completion.usage) });
  emit({ type: "raw_message_chunk", rawMessage: message });
  emit({ type: "raw_reply_chunk", raw: completion });
}

function stringOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

function textOf({ content }: WireMessage): string {
  if (typeof content === "string") return content;
  // Mistral lists thinking and text parts.
  return (content ?? []).map((part) => (part?.type === "text" ? stringOf(part.text) : "")).join("");
}

function argumentsOf(call: WireToolCall): string {
  const args = call.function?.arguments ?? "";
  return typeof args === "string" ? args : JSON.stringify(args);
}

function decodeUsage(raw: WireUsage): Usage {
  const inputTokens = raw.prompt_tokens ?? 0;
  const completionTokens = raw.completion_tokens ?? 0;
  const reasoningTokens = raw.completion_tokens_details?.reasoning_tokens ?? 0;
  // xAI leaves reasoning out of completion_tokens, which shows in the total.
  const countedApart = raw.total_tokens === inputTokens + completionTokens + reasoningTokens;
  const outputTokens = completionTokens + (countedApart ? reasoningTokens : 0);
  return {
    inputTokens,
    outputTokens,
    cacheReadTokens: raw.prompt_tokens_details?.cached_tokens ?? raw.cached_tokens ?? 0,
    cacheWriteTokens: raw.prompt_tokens_details?.cache_write_tokens ?? 0,
    reasoningTokens,
    totalTokens: inputTokens + outputTokens,
    raw,
  };
}
