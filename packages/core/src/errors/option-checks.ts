import { UsageError } from "./base";

// Node fires a longer timer at once.
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** What one option has to be, in words and as a test. */
export type OptionRule = readonly [expected: string, accepts: (value: unknown) => boolean];

export type OptionRules = Readonly<Record<string, OptionRule>>;

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const rule = (...parts: OptionRule): OptionRule => parts;

/** The usual kinds of option, for `checkOptions`. */
export const optionRules = {
  flag: rule("true or false", (value) => typeof value === "boolean"),
  string: rule("a string", (value) => typeof value === "string"),
  text: rule("a string that is not empty", (value) => typeof value === "string" && value !== ""),
  texts: rule(
    "a list of strings",
    (value) => Array.isArray(value) && value.every((each) => typeof each === "string"),
  ),
  list: rule("a list", Array.isArray),
  record: rule("an object", isRecord),
  function: rule("a function", (value) => typeof value === "function"),
  signal: rule("an AbortSignal", (value) => value === null || "aborted" in Object(value)),
  duration: rule(
    `milliseconds above 0 and up to ${MAX_TIMER_MS}`,
    (value) => typeof value === "number" && value > 0 && value <= MAX_TIMER_MS,
  ),
  /** For an option that something else judges. */
  anything: rule("anything", () => true),
  number: (min: number, max = Infinity): OptionRule => [
    max === Infinity ? `a number of ${min} or more` : `a number from ${min} to ${max}`,
    (value) => typeof value === "number" && value >= min && value <= max,
  ],
  /** By default it can be a timer's delay. */
  wholeNumber: (min: number, max = MAX_TIMER_MS): OptionRule => [
    `a whole number from ${min} to ${max}`,
    (value) => Number.isInteger(value) && (value as number) >= min && (value as number) <= max,
  ],
  oneOf: (choices: readonly string[]): OptionRule => [
    `one of: ${choices.join(", ")}`,
    (value) => choices.includes(value as string),
  ],
};

/**
 * Refuses unknown options and wrong values, since an ignored one could be a safety rule that the
 * caller believes to be in force. It never shows a value, which may be a secret.
 */
export function checkOptions(subject: string, options: unknown, rules: OptionRules): void {
  const known = (): string => Object.keys(rules).join(", ");
  if (!isRecord(options))
    throw new UsageError(`${subject} needs an object of options. It takes: ${known()}.`);
  for (const name in options) {
    if (!Object.hasOwn(rules, name))
      throw new UsageError(`${subject} has no option "${name}". Use one of: ${known()}.`);
    const [expected, accepts] = rules[name]!;
    if (options[name] !== undefined && !accepts(options[name]))
      throw new UsageError(`${subject} has an invalid ${name}. Give ${expected}.`);
  }
}

/** The options that have a rule here, and the others. */
export function splitOptions(options: object, rules: OptionRules): [ruled: object, rest: object] {
  const part = (isRuled: boolean): object =>
    Object.fromEntries(
      Object.entries(options).filter(([name]) => Object.hasOwn(rules, name) === isRuled),
    );
  return [part(true), part(false)];
}
