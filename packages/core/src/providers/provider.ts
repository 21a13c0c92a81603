import { type OptionRule, optionRules } from "../errors";
import type { Chunk } from "../messages/chunks";
import type { FormattingMode } from "../messages/content";
import type { Message, ToolChoice } from "../messages/message";
import type { JsonSchema } from "../schema/json-schema";

export const THINKING_LEVELS = [
  "none",
  "default",
  "minimal",
  "low",
  "medium",
  "high",
  "max",
] as const;

/** How much to reason. `default` leaves it to the model. */
export type ThinkingLevel = (typeof THINKING_LEVELS)[number];

/** How much a model reasons before it answers, and what becomes of its thoughts. */
export interface Thinking {
  level: ThinkingLevel;
  /** Whether the response has `Thought` parts. */
  includeThoughts?: boolean;
  /** Sends earlier thoughts back as text, in place of the provider's own reasoning state. */
  encodeThoughtsAsText?: boolean;
}

/** Nothing is sent for a param that is unset. One that the model does not take is dropped with a warning. */
export interface Params {
  /** Higher values give more varied replies. */
  temperature?: number;
  /** Samples only from the likeliest tokens that add up to this probability. */
  topP?: number;
  /** Samples only from this many of the likeliest tokens. */
  topK?: number;
  /** The most tokens of one reply, thinking included. */
  maxTokens?: number;
  /** Asks for repeatable sampling. No provider promises it. */
  seed?: number;
  /** Texts at which the reply ends. */
  stopSequences?: readonly string[];
  thinking?: Thinking;
  /** Merged into the request's JSON. It is saved with a response, so keep secrets out of it. */
  extraBody?: Readonly<Record<string, unknown>>;
}

export const PARAM_RULES: Record<keyof Params, OptionRule> = {
  temperature: optionRules.number(0),
  topP: optionRules.number(0, 1),
  // Some servers take -1 for no limit.
  topK: optionRules.wholeNumber(-1),
  maxTokens: optionRules.wholeNumber(1),
  seed: ["a whole number", Number.isInteger],
  stopSequences: optionRules.texts,
  thinking: optionRules.record,
  extraBody: optionRules.record,
};

export const THINKING_RULES: Record<keyof Thinking, OptionRule> = {
  level: optionRules.oneOf(THINKING_LEVELS),
  includeThoughts: optionRules.flag,
  encodeThoughtsAsText: optionRules.flag,
};

/** What a provider knows of a tool. It never changes, so its encoded form can be kept. */
export interface ToolSpec {
  readonly name: string;
  readonly description: string;
  readonly parameters: JsonSchema;
  readonly strict: boolean | undefined;
}

/** What a provider knows of a format. Its instructions, and in tool mode its tool, are already in the request. */
export interface FormatRequest {
  readonly mode: FormattingMode;
  /** In the characters that every provider accepts. */
  readonly name: string;
  readonly description: string | undefined;
  /** An object schema. It never changes. */
  readonly schema: JsonSchema;
  /** Whether `schema` holds the answer under `output`, as it is not an object itself. */
  readonly isWrapped: boolean;
  /** Whether `toolChoice` only serves to get the answer, so that it may be dropped. */
  readonly setsToolChoice: boolean;
}

/** All that a provider is given for one request. */
export interface ProviderRequest {
  readonly providerId: string;
  readonly modelId: string;
  /** The id without the provider's scope. */
  readonly modelName: string;
  readonly params: Readonly<Params>;
  readonly messages: readonly Message[];
  readonly tools: readonly ToolSpec[];
  readonly webSearch: boolean;
  readonly toolChoice: ToolChoice | undefined;
  readonly format: FormatRequest | undefined;
  /** Whether the caller wants chunks as they come. A provider may still give them all at the end. */
  readonly stream: boolean;
  readonly signal: AbortSignal | undefined;
  readonly timeoutMs: number | undefined;
}

/** Takes one chunk. Where the reader is behind, it gives a promise to await before reading more. */
export type Emit = (chunk: Chunk) => Promise<void> | undefined;

/** Turns a request into chunks, and does nothing else. */
export interface Provider {
  readonly id: string;
  /** The modes to try, in order, for a format that names none. Defaults to `["json"]`, which only asks. */
  formattingModes?(request: ProviderRequest, schema: JsonSchema): readonly FormattingMode[];
  /** Resolves once the last chunk has been emitted. */
  send(request: ProviderRequest, emit: Emit): Promise<void>;
}

/** What `llm.registerProvider` takes. */
export interface ProviderOptions {
  /** The model-id prefixes that this provider serves. The longest registered match wins. */
  scope?: string | readonly string[];
  /** As in the vendor's SDK. For OpenAI it ends in `/v1`; for Anthropic and Google it does not. */
  baseUrl?: string | undefined;
  /** With a `baseUrl` of its own, a provider never falls back to the key in the environment. */
  apiKey?: string | undefined;
  /** Sent with every request. */
  headers?: Readonly<Record<string, string>>;
  /** Merged into every request's JSON. */
  extraBody?: Readonly<Record<string, unknown>>;
  /** Used in place of Node's HTTP client. */
  fetch?: Fetch;
  /** PEM certificates to trust in place of Node's own. */
  ca?: string | readonly string[];
  /** How long a request that is not streamed may take. Defaults to 600,000. */
  timeoutMs?: number;
  /** How long a stream may be silent, or be left unread. Defaults to 300,000. */
  stallTimeoutMs?: number;
  /** Further tries after a transient failure, where the call sets none. Defaults to 2. */
  maxRetries?: number;
  /** Set this to false for a server that does not know the `strict` flag. */
  supportsStrict?: boolean;
}

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;
