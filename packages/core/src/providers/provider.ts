import type { Chunk } from "../messages/chunks";
import type { Message, ToolChoice } from "../messages/message";
import type { JsonSchema } from "../schema/json-schema";

/** How the model should sample. Nothing is sent for a param that is unset. */
export interface Params {
  temperature?: number;
  topP?: number;
  maxTokens?: number;
  seed?: number;
  stopSequences?: readonly string[];
}

export const PARAM_NAMES: readonly (keyof Params)[] = [
  "temperature",
  "topP",
  "maxTokens",
  "seed",
  "stopSequences",
];

/** What a provider knows of a tool. It never changes, so its encoded form can be kept. */
export interface ToolSpec {
  readonly name: string;
  readonly description: string;
  readonly parameters: JsonSchema;
  readonly strict: boolean | undefined;
}

export interface ProviderRequest {
  readonly modelId: string;
  /** The id without the provider's scope. */
  readonly modelName: string;
  readonly params: Readonly<Params>;
  readonly messages: readonly Message[];
  readonly tools: readonly ToolSpec[];
  readonly toolChoice: ToolChoice | undefined;
  readonly signal: AbortSignal | undefined;
  readonly timeoutMs: number | undefined;
}

/** Turns a request into chunks, and does nothing else. */
export interface Provider {
  /** Resolves once the last chunk has been emitted. */
  send(request: ProviderRequest, emit: (chunk: Chunk) => void): Promise<void>;
}

export interface ProviderOptions {
  /** The model-id prefixes that this provider serves. The longest registered match wins. */
  scope?: string | readonly string[];
  /** As in the vendor's SDK. For OpenAI, the part before `/chat/completions`. */
  baseUrl?: string | undefined;
  /** With a `baseUrl` of its own, a provider never falls back to the key in the environment. */
  apiKey?: string | undefined;
  /** Sent with every request. */
  headers?: Readonly<Record<string, string>>;
  /** Used in place of Node's HTTP client. */
  fetch?: Fetch;
  /** How long one request may take. Defaults to 600,000. */
  timeoutMs?: number;
  /** Set this to false for a server that does not know the `strict` flag. */
  supportsStrict?: boolean;
}

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;
