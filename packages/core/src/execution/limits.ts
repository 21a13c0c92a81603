import { type OptionRule, optionRules } from "../errors";

/** The limits of a run. Each later response keeps them, and so does a saved one. */
export interface Limits {
  /** Tool rounds in a row, after which `resume` throws. Defaults to 50. */
  maxToolRounds: number;
  /** Calls in one reply. Those past it get an error output and do not run. Defaults to 128. */
  maxToolCalls: number;
  /** Tools of one reply that run at once, writes aside. Defaults to 16. */
  maxConcurrentTools: number;
  /** Tokens of the whole run, after which `resume` throws. Unlimited by default. */
  maxTotalTokens: number;
  /** US dollars of the whole run, after which `resume` throws. It needs every model's price. Unlimited by default. */
  maxCostUsd: number;
  /** Tokens sent with each request, as estimated. Old results and runs are left out to fit. Unlimited by default. */
  maxInputTokens: number;
  /** Messages sent with each request, as `llm.messages.trim` picks them. Unlimited by default. */
  maxMessages: number;
  /** How many levels of runs may lie inside this one's tools. Defaults to 8. */
  maxDepth: number;
}

/** Any of the limits of a run. */
export type LimitOptions = { [Name in keyof Limits]?: Limits[Name] | undefined };

export const DEFAULT_LIMITS: Readonly<Limits> = {
  maxToolRounds: 50,
  maxToolCalls: 128,
  maxConcurrentTools: 16,
  maxTotalTokens: Infinity,
  maxCostUsd: Infinity,
  maxInputTokens: Infinity,
  maxMessages: Infinity,
  maxDepth: 8,
};

export const LIMIT_NAMES = Object.keys(DEFAULT_LIMITS) as (keyof Limits)[];

export const LIMIT_RULES: Record<keyof Limits, OptionRule> = {
  maxToolRounds: optionRules.number(0),
  maxToolCalls: optionRules.number(1),
  maxConcurrentTools: optionRules.number(1),
  maxTotalTokens: optionRules.number(1),
  maxCostUsd: ["US dollars above 0", (usd) => typeof usd === "number" && usd > 0],
  maxInputTokens: optionRules.number(1),
  maxMessages: optionRules.number(1),
  maxDepth: optionRules.number(0),
};

export function withLimits(inherited: Readonly<Limits>, options: LimitOptions): Readonly<Limits> {
  let limits = inherited;
  for (const name of LIMIT_NAMES)
    if (options[name] !== undefined) limits = { ...limits, [name]: options[name] };
  return limits;
}
