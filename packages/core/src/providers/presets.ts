export type ProtocolName = "chat" | "responses" | "anthropic" | "google";

/** Where a vendor's service is, and how it departs from its protocol. */
export interface Preset {
  readonly protocol: ProtocolName;
  /** For OpenAI, which speaks two: the one that a model's suffix or needs can pick. */
  readonly alsoChat?: boolean;
  readonly scope: string;
  readonly baseUrl?: string;
  readonly urlVariable?: string;
  /** What follows the address in `urlVariable`. */
  readonly urlSuffix?: string;
  readonly keyVariables: readonly string[];
  readonly keyIsOptional?: boolean;
  /** The header for the bare key. Without it, the key is a bearer token. */
  readonly keyHeader?: string;
  readonly supportsStrict?: boolean;
  /** The models whose answers it holds to a schema, where that is not all of them. */
  readonly strictAnswers?: RegExp;
  /** The call ids that it accepts. Others are mapped. */
  readonly callIds?: RegExp;
  /** Whether each turn of tool calls needs `reasoning_content`, even one that another model made. */
  readonly needsReasoning?: boolean;
  /** Whether only an assistant message may follow tool results. */
  readonly answersResults?: boolean;
  /** Chat Completions fields that it names otherwise or, as null, refuses. */
  readonly fields?: Readonly<Record<string, string | null>>;
}

const OPENAI = {
  scope: "openai/",
  baseUrl: "https://api.openai.com/v1",
  urlVariable: "OPENAI_BASE_URL",
  keyVariables: ["OPENAI_API_KEY"],
};

export const PRESETS = {
  openai: { ...OPENAI, protocol: "responses", alsoChat: true },
  "openai:responses": { ...OPENAI, protocol: "responses" },
  "openai:completions": { ...OPENAI, protocol: "chat" },
  anthropic: {
    protocol: "anthropic",
    scope: "anthropic/",
    baseUrl: "https://api.anthropic.com",
    urlVariable: "ANTHROPIC_BASE_URL",
    keyVariables: ["ANTHROPIC_API_KEY"],
    keyHeader: "x-api-key",
  },
  google: {
    protocol: "google",
    scope: "google/",
    baseUrl: "https://generativelanguage.googleapis.com",
    urlVariable: "GOOGLE_GEMINI_BASE_URL",
    keyVariables: ["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    keyHeader: "x-goog-api-key",
  },
  azure: {
    protocol: "responses",
    alsoChat: true,
    scope: "azure/",
    urlVariable: "AZURE_OPENAI_ENDPOINT",
    urlSuffix: "/openai/v1",
    keyVariables: ["AZURE_OPENAI_API_KEY"],
    keyHeader: "api-key",
    // A deployment's name does not say which model it is, and every model takes max_completion_tokens.
    fields: { max_tokens: "max_completion_tokens" },
  },
  xai: {
    protocol: "responses",
    alsoChat: true,
    scope: "xai/",
    baseUrl: "https://api.x.ai/v1",
    keyVariables: ["XAI_API_KEY"],
  },
  openrouter: {
    protocol: "chat",
    scope: "openrouter/",
    baseUrl: "https://openrouter.ai/api/v1",
    keyVariables: ["OPENROUTER_API_KEY"],
    strictAnswers: /^openai\//,
  },
  together: {
    protocol: "chat",
    scope: "together/",
    baseUrl: "https://api.together.xyz/v1",
    keyVariables: ["TOGETHER_API_KEY"],
    supportsStrict: false,
  },
  groq: {
    protocol: "chat",
    scope: "groq/",
    baseUrl: "https://api.groq.com/openai/v1",
    keyVariables: ["GROQ_API_KEY"],
    supportsStrict: false,
  },
  deepseek: {
    protocol: "chat",
    scope: "deepseek/",
    baseUrl: "https://api.deepseek.com",
    keyVariables: ["DEEPSEEK_API_KEY"],
    needsReasoning: true,
    supportsStrict: false,
  },
  mistral: {
    protocol: "chat",
    scope: "mistral/",
    baseUrl: "https://api.mistral.ai/v1",
    keyVariables: ["MISTRAL_API_KEY"],
    answersResults: true,
    callIds: /^[A-Za-z0-9]{9}$/,
    fields: { seed: "random_seed", stream_options: null },
  },
  ollama: {
    protocol: "chat",
    scope: "ollama/",
    baseUrl: "http://localhost:11434/v1",
    urlVariable: "OLLAMA_BASE_URL",
    keyVariables: ["OLLAMA_API_KEY"],
    keyIsOptional: true,
    supportsStrict: false,
  },
} as const satisfies Record<string, Preset>;

/** The providers that Toolscope knows. */
export type ProviderId = keyof typeof PRESETS;
