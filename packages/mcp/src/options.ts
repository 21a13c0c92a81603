import { llm } from "toolscope";

/** The longest delay that `setTimeout` takes. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** What one option has to be, in words and as a test. */
export type Rule = readonly [expected: string, accepts: (value: unknown) => boolean];

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export const isString = (value: unknown): value is string => typeof value === "string";

export const TEXT: Rule = ["a string", isString];
export const TEXTS: Rule = [
  "a list of strings",
  (value) => Array.isArray(value) && value.every(isString),
];
export const FUNCTION: Rule = ["a function", (value) => typeof value === "function"];
/** For an option that `llm.tool` judges. */
export const UNCHECKED: Rule = ["anything", () => true];

export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): Rule {
  return [
    `a whole number from ${min} ${max === Number.MAX_SAFE_INTEGER ? "up" : `to ${max}`}`,
    (value) => Number.isInteger(value) && (value as number) >= min && (value as number) <= max,
  ];
}

/** Refuses unknown options and wrong values. It never shows a value, which may be a secret. */
export function checkOptions(subject: string, options: unknown, rules: Record<string, Rule>): void {
  const known = Object.keys(rules).join(", ");
  if (!isRecord(options))
    throw new llm.UsageError(`${subject} needs an object of options. It takes: ${known}.`);
  for (const [key, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, key))
      throw new llm.UsageError(`${subject} has no option "${key}". Use one of: ${known}.`);
    const [expected, accepts] = rules[key]!;
    if (value !== undefined && !accepts(value))
      throw new llm.UsageError(`${subject} cannot use its option "${key}". Give ${expected}.`);
  }
}
