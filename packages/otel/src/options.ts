import { llm } from "toolscope";

interface Rule {
  readonly expected: string;
  accepts(value: unknown): boolean;
}

const isObject = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const FLAG: Rule = {
  expected: "true or false",
  accepts: (value) => typeof value === "boolean",
};

export const TEXT: Rule = {
  expected: "a string that is not empty",
  accepts: (value) => typeof value === "string" && value !== "",
};

export const TEXTS: Rule = {
  expected: "a list of strings",
  accepts: (value) => Array.isArray(value) && value.every((each) => TEXT.accepts(each)),
};

export const RECORD: Rule = { expected: "an object", accepts: isObject };

// Node fires a longer timer at once.
export const COUNT: Rule = {
  expected: "a number from 1 to 2147483647",
  accepts: (value) => typeof value === "number" && value >= 1 && value < 2 ** 31,
};

export function withMethod(name: string): Rule {
  return {
    expected: `an object with a ${name}() method`,
    accepts: (value) => isObject(value) && typeof Reflect.get(value, name) === "function",
  };
}

/** Values are checked too, since `recordContent: "false"` would otherwise record. */
export function checkOptions(subject: string, options: unknown, rules: Record<string, Rule>): void {
  const known = Object.keys(rules).join(", ");
  if (!isObject(options))
    throw new llm.UsageError(`${subject} needs its options as an object with any of: ${known}.`);
  for (const [name, value] of Object.entries(options)) {
    const rule = Object.hasOwn(rules, name) ? rules[name] : undefined;
    if (!rule)
      throw new llm.UsageError(`${subject} has no option "${name}". Use one of: ${known}.`);
    if (value !== undefined && !rule.accepts(value))
      throw new llm.UsageError(`${subject} has an invalid ${name}. Give ${rule.expected}.`);
  }
}
