import {
  checkTimeout,
  NoRegisteredProviderError,
  refuseUnknownOptions,
  UsageError,
} from "../errors";
import { PresetProvider } from "./preset-provider";
import { type Preset, PRESETS, type ProviderId } from "./presets";
import type { Provider, ProviderOptions } from "./provider";

const OPTIONS = [
  "scope",
  "baseUrl",
  "apiKey",
  "headers",
  "extraBody",
  "fetch",
  "ca",
  "timeoutMs",
  "stallTimeoutMs",
  "maxRetries",
  "supportsStrict",
];

interface Registration {
  readonly provider: Provider;
  readonly maxRetries?: number | undefined;
  readonly isScripted?: true;
}

/** Where a model id leads. */
export interface Route extends Registration {
  readonly modelName: string;
}

const builtIn = new Map<string, Registration>();
for (const [id, preset] of Object.entries<Preset>(PRESETS)) {
  if (!builtIn.has(preset.scope))
    builtIn.set(preset.scope, { provider: new PresetProvider(id, preset, {}) });
}

let scopesOf: (registry: ProviderRegistry) => Map<string, Registration>;

/** Providers by scope. `llm.registerProvider` fills the process's; a `Host` can have its own. */
export class ProviderRegistry {
  readonly #scopes = new Map<string, Registration>();

  static {
    scopesOf = (registry): Map<string, Registration> => registry.#scopes;
  }

  /** As `llm.registerProvider`, for this registry alone. */
  register(given: ProviderId | Provider, options: ProviderOptions = {}): Provider {
    const provider = typeof given === "string" ? fromPreset(given, options) : given;
    if (typeof provider?.id !== "string" || typeof provider.send !== "function") {
      throw new UsageError("A provider of your own needs an id and a send(request, emit) method.");
    }
    refuseUnknownOptions(
      `Provider "${provider.id}"`,
      options,
      typeof given === "string" ? OPTIONS : ["scope", "maxRetries"],
    );
    const ownScope = typeof given === "string" ? PRESETS[given].scope : `${provider.id}/`;
    for (const scope of [options.scope ?? ownScope].flat())
      this.#scopes.set(scope, { provider, maxRetries: options.maxRetries });
    return provider;
  }
}

const processRegistry = new ProviderRegistry();
const registered = scopesOf(processRegistry);

/** Sends the models of a scope to a vendor or relay. Registering a scope again replaces it. */
export function registerProvider(id: ProviderId, options?: ProviderOptions): Provider;
/** Sends the models of a scope, by default the provider's id and a slash, to a provider of your own. */
export function registerProvider(
  provider: Provider,
  options?: Pick<ProviderOptions, "scope" | "maxRetries">,
): Provider;
export function registerProvider(
  given: ProviderId | Provider,
  options?: ProviderOptions,
): Provider {
  return processRegistry.register(given, options);
}

function fromPreset(id: ProviderId, options: ProviderOptions): Provider {
  if (!Object.hasOwn(PRESETS, id)) {
    throw new UsageError(
      `There is no provider "${id}". Use one of: ${Object.keys(PRESETS).join(", ")}. ` +
        'For a compatible server, give "openai:completions" a scope and a baseUrl.',
    );
  }
  checkTimeout(`Provider "${id}"`, options.timeoutMs);
  checkTimeout(`Provider "${id}"`, options.stallTimeoutMs);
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

/** Forgets every registered provider. */
export function resetProviderRegistry(): void {
  registered.clear();
}

/** The models of `toolscope/testing`, by id. No registration or reset can reroute them. */
export const scriptedRoutes = new Map<string, Route>();

export function routeFor(modelId: string, own: ProviderRegistry | undefined): Route {
  const route =
    scriptedRoutes.get(modelId) ??
    (own && longestMatch(scopesOf(own), modelId)) ??
    longestMatch(registered, modelId) ??
    longestMatch(builtIn, modelId);
  if (route) return route;
  throw new NoRegisteredProviderError(modelId, [
    ...new Set([...builtIn.keys(), ...registered.keys(), ...(own ? scopesOf(own).keys() : [])]),
  ]);
}

function longestMatch(
  scopes: ReadonlyMap<string, Registration>,
  modelId: string,
): Route | undefined {
  let best: string | undefined;
  for (const scope of scopes.keys()) {
    if (modelId.startsWith(scope) && scope.length >= (best?.length ?? 0)) best = scope;
  }
  if (best === undefined) return undefined;
  // A scope such as "openai/gpt-5" picks models; only whole segments are cut from the name.
  const cut = Math.max(best.lastIndexOf("/"), modelId.indexOf("/")) + 1;
  const { provider, maxRetries } = scopes.get(best)!;
  return { provider, maxRetries, modelName: modelId.slice(cut) };
}
