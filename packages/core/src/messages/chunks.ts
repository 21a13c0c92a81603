import type { AssistantPart } from "./content";

/** Why a reply ended early. A normal ending, with or without tool calls, has none. */
export const FinishReason = {
  MAX_TOKENS: "max_tokens",
  REFUSAL: "refusal",
  CONTEXT_LENGTH_EXCEEDED: "context_length_exceeded",
  /** Of a stream that was saved after it had been stopped or cut. */
  INTERRUPTED: "interrupted",
} as const;

export type FinishReason = (typeof FinishReason)[keyof typeof FinishReason];

/** The tokens of one request. */
export interface Usage {
  /** Cached tokens included. */
  readonly inputTokens: number;
  /** Reasoning tokens included. */
  readonly outputTokens: number;
  readonly cacheReadTokens: number;
  readonly cacheWriteTokens: number;
  readonly reasoningTokens: number;
  readonly totalTokens: number;
  /** The tools that the provider ran itself, such as web search. */
  readonly providerToolUsage?:
    readonly { readonly name: string; readonly callCount: number }[] | null;
  /** The provider's own figures. */
  readonly raw?: unknown;
}

/** A piece of a reply, in the one form that every provider decodes into. Parts never overlap. */
export type Chunk =
  | { readonly type: "text_start_chunk" | "thought_start_chunk"; readonly commentary?: true }
  | { readonly type: "tool_call_start_chunk"; readonly id: string; readonly name: string }
  | { readonly type: "text_chunk" | "thought_chunk" | "tool_call_chunk"; readonly delta: string }
  | {
      readonly type: "text_end_chunk" | "thought_end_chunk" | "tool_call_end_chunk";
      /** The part's text, where its deltas do not add up to it. */
      readonly whole?: string | undefined;
    }
  | { readonly type: "finish_reason_chunk"; readonly finishReason: FinishReason }
  | { readonly type: "usage_chunk"; readonly usage: Usage }
  /** The server has accepted a streamed request. */
  | { readonly type: "stream_open_chunk" }
  /** The model's name, where that is not `modelName`. */
  | { readonly type: "model_name_chunk"; readonly name: string }
  /** One event of a stream, as JSON text. */
  | { readonly type: "raw_stream_event_chunk"; readonly data: string }
  | { readonly type: "raw_message_chunk"; readonly rawMessage: unknown }
  | { readonly type: "raw_reply_chunk"; readonly raw: unknown };

interface OfToolCall {
  readonly contentType: "tool_call";
  readonly id: string;
}

/** What a stream yields: each part's start, its deltas and its end. */
export type ContentChunk =
  | { readonly contentType: "text"; readonly type: "text_start_chunk"; readonly commentary?: true }
  | { readonly contentType: "text"; readonly type: "text_end_chunk" }
  | { readonly contentType: "text"; readonly type: "text_chunk"; readonly delta: string }
  | { readonly contentType: "thought"; readonly type: "thought_start_chunk" | "thought_end_chunk" }
  | { readonly contentType: "thought"; readonly type: "thought_chunk"; readonly delta: string }
  | (OfToolCall & { readonly type: "tool_call_start_chunk"; readonly name: string })
  | (OfToolCall & { readonly type: "tool_call_chunk"; readonly delta: string })
  | (OfToolCall & { readonly type: "tool_call_end_chunk" });

/** The chunks of parts that are already whole, with one delta for each. */
export function chunksOf(parts: readonly AssistantPart[]): ContentChunk[] {
  return parts.flatMap((part) => {
    const { type: contentType } = part;
    const id = part.type === "tool_call" && { id: part.id };
    const start = part.type === "tool_call" ? { name: part.name } : {};
    const delta =
      part.type === "text" ? part.text : part.type === "thought" ? part.thought : part.args;
    const commentary = "commentary" in part && { commentary: true };
    return [
      { contentType, type: `${contentType}_start_chunk`, ...id, ...start, ...commentary },
      { contentType, type: `${contentType}_chunk`, ...id, delta },
      { contentType, type: `${contentType}_end_chunk`, ...id },
    ] as ContentChunk[];
  });
}
