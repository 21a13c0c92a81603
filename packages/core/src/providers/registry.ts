import { checkOptions, type OptionRule, optionRules, UsageError } from "../errors";
import { PresetProvider } from "./preset-provider";
import { type Preset, PRESETS, type ProviderId } from "./presets";
import type { Provider, ProviderOptions } from "./provider";

const textOrTexts: OptionRule = [
  "a string or a list of them",
  (value) => [value].flat().every((each) => typeof each === "string"),
];
const OWN_RULES = { scope: textOrTexts, maxRetries: optionRules.number(0) };
const PRESET_RULES = {
  ...OWN_RULES,
  baseUrl: optionRules.string,
  apiKey: optionRules.string,
  headers: optionRules.record,
  extraBody: optionRules.record,
  fetch: optionRules.function,
  ca: optionRules.anything,
  timeoutMs: optionRules.duration,
  stallTimeoutMs: optionRules.duration,
  supportsStrict: optionRules.flag,
};

/** Where a model id leads. */
export interface Route {
  readonly provider: Provider;
  readonly modelName: string;
  readonly maxRetries?: number | undefined;
  /** The longest pause before another try. */
  readonly maxPauseMs?: number;
  /** The default of `thinking.includeThoughts`. */
  readonly includeThoughts?: boolean;
}

/** The key under which a stand-in has its route. */
export const STAND_IN = Symbol.for("toolscope:stand-in");

/** A test's model, which answers in the place of every provider of a registry. */
export interface StandIn {
  readonly [STAND_IN]: Omit<Route, "modelName">;
}

/** Providers by scope. `llm.registerProvider` fills the process's; a `Host` can have its own. */
export class ProviderRegistry {
  readonly #scopes = new Map<string, Omit<Route, "modelName">>();
  #standIn: Omit<Route, "modelName"> | undefined;

  /** The model-id prefixes that it serves. */
  get scopes(): string[] {
    return [...this.#scopes.keys()];
  }

  /** As `llm.registerProvider`, for this registry alone. A scripted model takes every model id. */
  register(given: ProviderId | Provider | StandIn, options: ProviderOptions = {}): Provider {
    if (isStandIn(given)) {
      // A scope would leave the other models, fallbacks too, to real providers.
      const [option] = Object.keys(options);
      if (option !== undefined)
        throw new UsageError(
          `A scripted model answers for every model, so as a provider it takes no "${option}". Leave that out.`,
        );
      this.#standIn = given[STAND_IN];
      return this.#standIn.provider;
    }
    const provider = typeof given === "string" ? fromPreset(given, options) : given;
    if (typeof provider?.id !== "string" || typeof provider.send !== "function") {
      throw new UsageError("A provider of your own needs an id and a send(request, emit) method.");
    }
    if (provider === given) checkOptions(`Provider "${provider.id}"`, options, OWN_RULES);
    const ownScope = typeof given === "string" ? PRESETS[given].scope : `${provider.id}/`;
    for (const scope of [options.scope ?? ownScope].flat())
      this.#scopes.set(scope, { provider, maxRetries: options.maxRetries });
    return provider;
  }

  /** The route of the longest scope that the id begins with. */
  find(modelId: string): Route | undefined {
    if (this.#standIn)
      return { ...this.#standIn, modelName: modelId.slice(modelId.indexOf("/") + 1) };
    let best: string | undefined;
    for (const scope of this.#scopes.keys()) {
      if (modelId.startsWith(scope) && scope.length >= (best?.length ?? 0)) best = scope;
    }
    if (best === undefined) return undefined;
    // A scope such as "openai/gpt-5" picks models; only whole segments are cut from the name.
    const cut = Math.max(best.lastIndexOf("/"), modelId.indexOf("/")) + 1;
    const { provider, maxRetries } = this.#scopes.get(best)!;
    return { provider, maxRetries, modelName: modelId.slice(cut) };
  }
}

/** The vendors that need no registration. Where two presets have one scope, the first serves it. */
export const BUILT_IN = new ProviderRegistry();
for (const id of Object.keys(PRESETS).reverse()) BUILT_IN.register(id as ProviderId);

function isStandIn(given: unknown): given is StandIn {
  return STAND_IN in Object(given);
}

function fromPreset(id: ProviderId, options: ProviderOptions): Provider {
  if (!Object.hasOwn(PRESETS, id)) {
    throw new UsageError(
      `There is no provider "${id}". Use one of: ${Object.keys(PRESETS).join(", ")}. ` +
        'For a compatible server, give "openai:completions" a scope and a baseUrl.',
    );
  }
  checkOptions(`Provider "${id}"`, options, PRESET_RULES);
  const preset: Preset = PRESETS[id];
  const foreign = [options.scope ?? []].flat().filter((scope) => !scope.startsWith(preset.scope));
  // An unset variable would otherwise send a relay's key and prompts to the vendor.
  if ("baseUrl" in options && !options.baseUrl && foreign.length > 0) {
    throw new UsageError(
      `The provider for ${foreign.join(", ")} was given an empty baseUrl. Set it to the server's ` +
        "address, or leave it out to use the vendor's own.",
    );
  }
  return new PresetProvider(id, preset, { ...options });
}
