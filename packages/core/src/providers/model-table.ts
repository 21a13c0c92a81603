/** All that Toolscope knows of single models. The defaults suit a current or unknown model. */
export interface Traits {
  /** Whether it takes temperature, topP, topK and, at OpenAI, stop sequences. */
  readonly sampling: boolean;
  /** How its thinking is set: by a level, by a token budget, or not at all. */
  readonly thinking: "level" | "budget" | "none";
  /** Whether it has only a low and a high thinking level. */
  readonly twoLevels: boolean;
  readonly strict: boolean;
  /** Whether it takes a `toolChoice` that forces a call. */
  readonly forcedTools: boolean;
  /** Whether OpenAI serves it over Chat Completions only. */
  readonly chatOnly: boolean;
  /** Whether Chat Completions wants `max_completion_tokens` for it. */
  readonly completionTokens: boolean;
  /** Whether Gemini takes images inside a function's response, and web search beside functions. */
  readonly richTools: boolean;
}

const DEFAULTS: Traits = {
  sampling: true,
  thinking: "level",
  twoLevels: false,
  strict: true,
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
  [/^gpt-.*(search|audio)/, { chatOnly: true }],

  [/^claude-/, { sampling: false }],
  [
    /^claude-(3|(opus|sonnet|haiku)-4(-[0-6])?(-\d{8}|-latest)?$)/,
    { sampling: true, thinking: "budget" },
  ],
  [/^claude-(opus|sonnet)-4-6/, { thinking: "level" }],
  [/^claude-(3|(opus|sonnet)-4(-[01])?(-\d{8})?$)/, { strict: false }],
  [/^claude-3-(?!7)/, { thinking: "none" }],
  [/^claude-((opus|sonnet)-5-[5-9]|(fable|mythos)-5-[1-9])/, { forcedTools: false }],

  [/^(gemini-[12]\.|gemma)/, { thinking: "none", richTools: false }],
  [/^gemini-2\.5/, { thinking: "budget" }],
  [/^gemini-3-pro/, { twoLevels: true }],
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
