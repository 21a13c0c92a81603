import { THINKING_LEVELS, type ThinkingLevel } from "./provider";

type Level = Exclude<ThinkingLevel, "default">;

const LEVELS: readonly Level[] = THINKING_LEVELS.filter((level) => level !== "default");

/** All that Toolscope knows of single models. The defaults suit a current or unknown model. */
export interface Traits {
  /** Whether it takes temperature, topP, topK and, at OpenAI, stop sequences. */
  readonly sampling: boolean;
  /** How its thinking is set: by a level, by a token budget, or not at all. */
  readonly thinking: "level" | "budget" | "none";
  /** The thinking levels that it takes, from least to most. */
  readonly levels: readonly Level[];
  /** The least and most tokens of a thinking budget. */
  readonly budget: readonly [number, number];
  /** Whether it takes topP beside temperature. */
  readonly bothSamplers: boolean;
  readonly strict: boolean;
  /** Whether the provider can hold its answer to a schema. */
  readonly strictAnswers: boolean;
  /** Whether it takes a `toolChoice` that forces a call. */
  readonly forcedTools: boolean;
  /** Whether OpenAI serves it over Chat Completions only. */
  readonly chatOnly: boolean;
  /** Whether Chat Completions wants `max_completion_tokens` for it. */
  readonly completionTokens: boolean;
  /** Whether Gemini takes images inside a function's response, and web search or JSON output beside functions. */
  readonly richTools: boolean;
}

const DEFAULTS: Traits = {
  sampling: true,
  thinking: "level",
  levels: LEVELS,
  budget: [0, Infinity],
  bothSamplers: true,
  strict: true,
  strictAnswers: true,
  forcedTools: true,
  chatOnly: false,
  completionTokens: false,
  richTools: true,
};

/** Every row that matches applies, later ones over earlier. */
const TABLE: readonly (readonly [RegExp, Partial<Traits>])[] = [
  [/^(o\d|gpt-([5-9]|[1-9]\d))/, { sampling: false, completionTokens: true }],
  [
    /^(gpt-(3\.?5|4|audio)|chatgpt-|gpt-5-chat)/,
    { sampling: true, completionTokens: false, thinking: "none" },
  ],
  [/^(gpt-(3\.?5|4(-|$)|4o-2024-05-13|audio|4o.*-audio)|chatgpt-)/, { strictAnswers: false }],
  [/^gpt-.*(search|audio)/, { chatOnly: true }],
  [/^gpt-([5-9]|[1-9]\d)/, { levels: ["none", "low", "medium", "high", "max"] }],
  [/^gpt-5(-|$)/, { levels: ["minimal", "low", "medium", "high"] }],
  [/^gpt-5\.1(-|$)/, { levels: ["none", "low", "medium", "high"] }],
  [/^gpt-.*codex/, { levels: ["low", "medium", "high", "max"] }],
  [/^(o\d|gpt-oss|gpt-5(\.1)?-codex(?!-max))/, { levels: ["low", "medium", "high"] }],
  [/^gpt-.*-pro/, { levels: ["medium", "high", "max"] }],
  [/^gpt-5-pro/, { levels: ["high"] }],

  [/^claude-/, { sampling: false }],
  [
    /^claude-(3|(opus|sonnet|haiku)-4(-[0-6])?(-\d{8}|-latest)?$)/,
    { sampling: true, thinking: "budget" },
  ],
  [/^claude-(opus|sonnet|haiku)-4-[156](-|$)/, { bothSamplers: false }],
  [/^claude-(opus|sonnet)-4-6/, { thinking: "level" }],
  [/^claude-(3|(opus|sonnet)-4(-[01])?(-\d{8})?$)/, { strict: false, strictAnswers: false }],
  [/^claude-3-(?!7)/, { thinking: "none" }],
  [/^claude-((opus|sonnet)-5-[5-9]|(fable|mythos)-5-[1-9])/, { forcedTools: false }],

  [/^(gemini-[12]\.|gemma)/, { thinking: "none", richTools: false }],
  [/^gemini-([3-9]|.*latest)/, { levels: ["minimal", "low", "medium", "high"] }],
  [/^gemini-.*pro/, { levels: ["low", "medium", "high"] }],
  [/^gemini-3-pro/, { levels: ["low", "high"] }],
  [/^gemini-2\.5/, { thinking: "budget", budget: [1, 24_576] }],
  [/^gemini-2\.5-flash-lite/, { budget: [512, 24_576] }],
  [/^gemini-2\.5-pro/, { levels: LEVELS.slice(1), budget: [128, 32_768] }],
];

const known = new Map<string, Traits>();
// Model names can come from an app's users.
const MAX_KNOWN = 500;

export function traitsOf(modelName: string): Traits {
  let traits = known.get(modelName);
  if (!traits) {
    // A relay's prefix or a fine-tune's does not change the model.
    const name = modelName.replace(/^ft:|^.*\//, "");
    traits = Object.assign(
      {},
      DEFAULTS,
      ...TABLE.map(([pattern, row]) => (pattern.test(name) ? row : {})),
    ) as Traits;
    if (known.size < MAX_KNOWN) known.set(modelName, traits);
  }
  return traits;
}

/** The level itself if the model takes it, or else the next one up, or else its highest. */
export function fitLevel(level: ThinkingLevel, { levels }: Traits): ThinkingLevel {
  if (level === "default") return level;
  return levels.find((each) => LEVELS.indexOf(each) >= LEVELS.indexOf(level)) ?? levels.at(-1)!;
}
