// What servers really send, which is looser than OpenAI's own types.

export interface WireToolCall {
  readonly id?: unknown;
  readonly function?: { readonly name?: unknown; readonly arguments?: unknown } | null;
  /** Gemini's thought signature. */
  readonly extra_content?: unknown;
}

export interface WireMessage {
  readonly content?: string | readonly ({ type?: unknown; text?: unknown } | null)[] | null;
  readonly refusal?: unknown;
  readonly tool_calls?: readonly WireToolCall[] | null;
  readonly reasoning_content?: unknown;
  readonly reasoning_details?: unknown;
}

export interface WireUsage {
  readonly prompt_tokens?: number;
  readonly completion_tokens?: number;
  readonly total_tokens?: number;
  readonly cached_tokens?: number;
  readonly prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number } | null;
  readonly completion_tokens_details?: { reasoning_tokens?: number } | null;
}

export interface WireCompletion {
  readonly choices: readonly [{ readonly message: WireMessage; readonly finish_reason?: unknown }];
  readonly usage?: WireUsage | null;
}
