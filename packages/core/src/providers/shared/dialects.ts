/** The subset of JSON Schema that one provider can hold a model to. */
export interface Dialect {
  /** Whether a keyword with this value may be sent. Others move into the description. */
  keeps(keyword: string, value: unknown): boolean;
  /** Whether every property has to be required, so that null stands for "left out". */
  readonly allRequired: boolean;
  /** Whether it can describe free keys, tuples and values of any type. */
  readonly openShapes: boolean;
  readonly recursion: boolean;
  readonly hasConst: boolean;
  readonly maxDepth?: number;
  readonly maxProperties?: number;
  readonly maxEnumValues?: number;
}

const COMMON = /^(type|title|description|enum|const)$/;
const FORMATS = /^(date-time|time|date|duration|email|hostname|ipv4|ipv6|uuid)$/;
// Strict mode has no lookaround, backreferences or Unicode properties.
const ADVANCED_PATTERN = /\(\?<?[=!]|\\[1-9kpP]/;

export const DIALECTS = {
  openai: {
    keeps: (keyword, value) =>
      COMMON.test(keyword) ||
      /^(default|multipleOf|(exclusiveM|m)(in|ax)imum|(min|max)Items)$/.test(keyword) ||
      (keyword === "format" && FORMATS.test(String(value))) ||
      (keyword === "pattern" && !ADVANCED_PATTERN.test(String(value))),
    allRequired: true,
    openShapes: false,
    recursion: true,
    hasConst: true,
    maxDepth: 10,
    maxProperties: 5000,
    maxEnumValues: 1000,
  },
  anthropic: {
    keeps: (keyword, value) =>
      COMMON.test(keyword) ||
      keyword === "default" ||
      (keyword === "format" && (value === "uri" || FORMATS.test(String(value)))) ||
      (keyword === "minItems" && (value === 0 || value === 1)),
    allRequired: false,
    openShapes: false,
    recursion: false,
    hasConst: true,
  },
  google: {
    keeps: (keyword) => COMMON.test(keyword) || /^(format|(min|max)(imum|Items))$/.test(keyword),
    allRequired: false,
    openShapes: true,
    recursion: true,
    hasConst: false,
  },
} as const satisfies Record<string, Dialect>;

/** What the strict tools of one Anthropic request may have between them. */
export const ANTHROPIC_BUDGET = { tools: 20, optional: 24, unions: 16 };
