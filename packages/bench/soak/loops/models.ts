import { llm } from "toolscope";

export const STALL_TIMEOUT_MS = 500;

const PROTOCOLS = [
  { provider: "openai:completions", scope: "chat", path: "/v1", name: "model" },
  { provider: "openai:responses", scope: "responses", path: "/v1", name: "model" },
  { provider: "anthropic", scope: "messages", path: "", name: "claude-haiku-4-5" },
  { provider: "google", scope: "gemini", path: "", name: "gemini-3-flash-preview" },
] as const;

/** Each protocol with the default retries, with none, and with retries that restart a stream. */
export function registerModels(origin: string): llm.Model[] {
  return PROTOCOLS.flatMap(({ provider, scope, path, name }) => {
    const options = {
      baseUrl: origin + path,
      apiKey: "soak-key",
      stallTimeoutMs: STALL_TIMEOUT_MS,
    };
    llm.registerProvider(provider, { ...options, scope: `${scope}/` });
    llm.registerProvider(provider, { ...options, scope: `${scope}-once/`, maxRetries: 0 });
    return [
      llm.model(`${scope}/${name}`),
      llm.model(`${scope}-once/${name}`),
      llm.retryModel(`${scope}/${name}`, { maxRetries: 1, initialDelayMs: 5 }),
    ];
  });
}
