import { UsageError } from "../errors";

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
  /** Messages sent with each request, as `llm.messages.trim` picks them. Unlimited by default. */
  maxMessages: number;
}

/** The bounds of a conversation. Later responses keep them. */
export type LimitOptions = { [Name in keyof Limits]?: Limits[Name] | undefined };

export const DEFAULT_LIMITS: Readonly<Limits> = {
  maxToolRounds: 50,
  maxToolCalls: 128,
  maxConcurrentTools: 16,
  maxTotalTokens: Infinity,
  maxMessages: Infinity,
};

export const LIMIT_NAMES = Object.keys(DEFAULT_LIMITS) as (keyof Limits)[];

export function withLimits(inherited: Readonly<Limits>, options: LimitOptions): Readonly<Limits> {
  let limits = inherited;
  for (const name of LIMIT_NAMES) {
    const value = options[name];
    if (value === undefined) continue;
    const least = name === "maxToolRounds" ? 0 : 1;
    if (typeof value !== "number" || !(value >= least))
      throw new UsageError(`${name} is ${value}. Give a number of ${least} or more.`);
    limits = { ...limits, [name]: value };
  }
  return limits;
}
