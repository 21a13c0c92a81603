import { MAX_TIMER_MS, refuseUnknownOptions, UsageError } from "../errors";
import { isRecord } from "./json-schema";

/** What one option has to be, in words and as a test. */
export type OptionRule = readonly [expected: string, accepts: (value: unknown) => boolean];

const isText = (value: unknown): boolean => typeof value === "string" && value !== "";

/** The usual kinds of option, for `checkOptions`. */
export const optionRules = {
  flag: ["true or false", (value: unknown) => typeof value === "boolean"] as OptionRule,
  text: ["a string that is not empty", isText] as OptionRule,
  texts: [
    "a list of strings",
    (value: unknown) => Array.isArray(value) && value.every((each) => typeof each === "string"),
  ] as OptionRule,
  list: ["a list", Array.isArray] as OptionRule,
  record: ["an object", isRecord] as OptionRule,
  function: ["a function", (value: unknown) => typeof value === "function"] as OptionRule,
  /** For an option that something else judges. */
  anything: ["anything", () => true] as OptionRule,
  /** By default it can be a timer's delay: Node fires a longer one at once. */
  wholeNumber: (min: number, max = MAX_TIMER_MS): OptionRule => [
    `a whole number from ${min} to ${max}`,
    (value) => Number.isInteger(value) && (value as number) >= min && (value as number) <= max,
  ],
};

/** Refuses unknown options and wrong values. It never shows a value, which may be a secret. */
export function checkOptions(
  subject: string,
  options: unknown,
  rules: Readonly<Record<string, OptionRule>>,
): void {
  const known = Object.keys(rules);
  if (!isRecord(options))
    throw new UsageError(`${subject} needs an object of options. It takes: ${known.join(", ")}.`);
  refuseUnknownOptions(subject, options, known);
  for (const [name, [expected, accepts]] of Object.entries(rules)) {
    if (options[name] !== undefined && !accepts(options[name]))
      throw new UsageError(`${subject} has an invalid ${name}. Give ${expected}.`);
  }
}
