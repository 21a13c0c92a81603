import {
  checkTimeout,
  NoRegisteredProviderError,
  refuseUnknownOptions,
  UsageError,
} from "../errors";
import type { Provider, ProviderOptions } from "./provider";

/** The protocols that a provider can be registered with. */
export type ProviderId = "openai" | "openai:completions";

interface Protocol {
  readonly scope: string;
  /** Loaded on first use, so that an app pays only for the protocols it speaks. */
  load(id: string, options: ProviderOptions): Promise<Provider>;
}

const OPENAI_CHAT: Protocol = {
  scope: "openai/",
  load: async (id, options) => new (await import("./openai-chat")).OpenAIChat(id, options),
};

const PROTOCOLS: Record<ProviderId, Protocol> = {
  openai: OPENAI_CHAT,
  "openai:completions": OPENAI_CHAT,
};

const OPTIONS = ["scope", "baseUrl", "apiKey", "headers", "fetch", "timeoutMs", "supportsStrict"];

interface Registration {
  readonly providerId: string;
  provider(): Promise<Provider>;
}

/** Where a model id leads. */
export interface Route extends Registration {
  readonly modelName: string;
}

function registration(providerId: ProviderId, options: ProviderOptions): Registration {
  let loading: Promise<Provider> | undefined;
  return {
    providerId,
    provider: () => (loading ??= PROTOCOLS[providerId].load(providerId, options)),
  };
}

const builtIn = new Map([[OPENAI_CHAT.scope, registration("openai", {})]]);
const registered = new Map<string, Registration>();

/** Sends the models of a scope to a provider or relay. Registering a scope again replaces it. */
export function registerProvider(id: ProviderId, options: ProviderOptions = {}): void {
  if (!Object.hasOwn(PROTOCOLS, id)) {
    throw new UsageError(
      `There is no provider "${id}". Use one of: ${Object.keys(PROTOCOLS).join(", ")}. ` +
        'For a compatible server, give "openai:completions" a scope and a baseUrl.',
    );
  }
  refuseUnknownOptions(`Provider "${id}"`, options, OPTIONS);
  checkTimeout(`Provider "${id}"`, options.timeoutMs);
  const scopes = [options.scope ?? PROTOCOLS[id].scope].flat();
  // An unset variable would otherwise send a relay's key and prompts to the vendor.
  if (
    "baseUrl" in options &&
    !options.baseUrl &&
    !scopes.every((scope) => scope.startsWith(PROTOCOLS[id].scope))
  ) {
    throw new UsageError(
      `The provider for ${scopes.join(", ")} was given an empty baseUrl. Set it to the server's ` +
        "address, or leave it out to use the vendor's own.",
    );
  }
  const entry = registration(id, { ...options });
  for (const scope of scopes) registered.set(scope, entry);
}

/** Forgets every registered provider. */
export function resetProviderRegistry(): void {
  registered.clear();
}

export function routeFor(modelId: string): Route {
  const route = longestMatch(registered, modelId) ?? longestMatch(builtIn, modelId);
  if (route) return route;
  throw new NoRegisteredProviderError(modelId, [
    ...new Set([...builtIn.keys(), ...registered.keys()]),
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
  return { ...scopes.get(best)!, modelName: modelId.slice(cut) };
}
