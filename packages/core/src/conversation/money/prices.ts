import type { OptionRule } from "../../errors";
import type { Metered } from "../../messages/bill";
import { isPlainObject, isRecord } from "../../schema/json-schema";

/** What a model costs. Tokens are priced in US dollars for a million. */
export interface Price {
  readonly input: number;
  /** Reasoning tokens count as output. */
  readonly output: number;
  /** Defaults to `input`. */
  readonly cacheRead?: number | undefined;
  /** Defaults to `input`. */
  readonly cacheWrite?: number | undefined;
  /** US dollars for one search. Without it, the cost of a reply that searched is unknown. */
  readonly webSearch?: number | undefined;
}

/** Prices by model id, such as `"openai/gpt-5-mini"`, or for all of a provider's models, such as `"ollama/"`. */
export type Prices = Readonly<Record<string, Price>>;

const OPTIONAL = ["cacheRead", "cacheWrite", "webSearch"];

const isPrice = (price: unknown): boolean =>
  isRecord(price) &&
  Object.entries({ input: undefined, output: undefined, ...price }).every(([name, usd]) =>
    usd === undefined
      ? OPTIONAL.includes(name)
      : ["input", "output", ...OPTIONAL].includes(name) && Number.isFinite(usd) && usd >= 0,
  );

export const PRICES_RULE: OptionRule = [
  `US dollars for a million tokens, by model id: { "provider/model": { input, output } }. A price may also have ${OPTIONAL.join(", ")}`,
  (prices) =>
    isRecord(prices) &&
    isPlainObject(prices) &&
    Object.entries(prices).every(([id, price]) => /^[^/]+\//.test(id) && isPrice(price)),
];

/** The suffix that picks one of OpenAI's protocols does not change the price. */
export function withoutProtocol(modelId: string): string {
  return modelId.replace(/:(responses|completions)$/, "");
}

export function priceIn(prices: Prices, modelId: string): Price | undefined {
  const scope = modelId.slice(0, modelId.indexOf("/") + 1);
  return prices[modelId] ?? prices[withoutProtocol(modelId)] ?? prices[scope];
}

/** Null where the price does not cover all that was used. */
export function costAt(price: Price, used: Metered): number | null {
  const { input, output, cacheRead = input, cacheWrite = input, webSearch } = price;
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, webSearches } = used;
  if (webSearches > 0 && webSearch === undefined) return null;
  const ofTokens =
    Math.max(inputTokens - cacheReadTokens - cacheWriteTokens, 0) * input +
    cacheReadTokens * cacheRead +
    cacheWriteTokens * cacheWrite +
    outputTokens * output;
  return ofTokens / 1e6 + webSearches * (webSearch ?? 0);
}
