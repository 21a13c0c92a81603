// What servers really send, which is looser than OpenAI's own types.

export interface WireToolCall {
  readonly index?: number | null;
  readonly id?: unknown;
  readonly function?: { readonly name?: unknown; readonly arguments?: unknown } | null;
  /** Gemini's thought signature. */
  readonly extra_content?: unknown;
}

interface WirePart {
  readonly text?: unknown;
  readonly thinking?: readonly WirePart[];
}

/** A whole message, or a delta of one. */
export interface WireMessage {
  readonly content?: string | readonly WirePart[] | null;
  readonly refusal?: unknown;
  readonly tool_calls?: readonly WireToolCall[] | null;
  readonly function_call?: WireToolCall["function"];
  readonly reasoning?: unknown;
  readonly reasoning_content?: unknown;
  readonly reasoning_details?: readonly Record<string, unknown>[] | null;
}

export interface WireUsage {
  readonly prompt_tokens?: number;
  readonly completion_tokens?: number;
  readonly total_tokens?: number;
  readonly cached_tokens?: number;
  readonly prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number } | null;
  readonly completion_tokens_details?: { reasoning_tokens?: number } | null;
}

export interface WireChoice {
  readonly index?: number | null;
  readonly message?: WireMessage;
  readonly delta?: WireMessage | null;
  readonly finish_reason?: unknown;
  readonly error?: unknown;
}

export interface WireCompletion {
  readonly choices?: readonly WireChoice[] | null;
  readonly usage?: WireUsage | null;
}
