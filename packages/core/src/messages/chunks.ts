/** Why a reply ended early. A normal ending, with or without tool calls, has none. */
export const FinishReason = {
  MAX_TOKENS: "max_tokens",
  REFUSAL: "refusal",
  CONTEXT_LENGTH_EXCEEDED: "context_length_exceeded",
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
  /** The provider's own figures. */
  readonly raw: unknown;
}

/** A piece of a reply, in the one form that every provider decodes into. */
export type Chunk =
  | { readonly type: "text_start_chunk" | "text_end_chunk" }
  | { readonly type: "text_chunk"; readonly delta: string }
  | { readonly type: "tool_call_start_chunk"; readonly id: string; readonly name: string }
  | { readonly type: "tool_call_chunk"; readonly delta: string }
  | { readonly type: "tool_call_end_chunk" }
  | { readonly type: "finish_reason_chunk"; readonly finishReason: FinishReason }
  | { readonly type: "usage_chunk"; readonly usage: Usage }
  | { readonly type: "raw_message_chunk"; readonly rawMessage: unknown }
  | { readonly type: "raw_reply_chunk"; readonly raw: unknown };
