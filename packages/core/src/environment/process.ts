import type { ProviderId } from "../providers/presets";
import type { Provider, ProviderOptions } from "../providers/provider";
import { ProviderRegistry, type Route } from "../providers/registry";
import type { HostFinder } from "./host";
import { checkMiddleware, type Middleware } from "./middleware";

interface ProcessEnvironment {
  /** Models that bring their own provider, by id. No registration or reset reroutes them. */
  readonly ownRoutes: Map<string, Route>;
  providers: ProviderRegistry;
  /** Replaced and never edited, so that an operation in progress keeps the layers it began with. */
  middleware: readonly Middleware[];
  readonly hostFinders: Set<HostFinder>;
}

/** All that is configured for the whole process. Each conversation's `Environment` adds to it. */
export const processEnvironment: ProcessEnvironment = {
  ownRoutes: new Map(),
  providers: new ProviderRegistry(),
  middleware: [],
  hostFinders: new Set(),
};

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
  return processEnvironment.providers.register(given, options);
}

/** Forgets every registered provider. */
export function resetProviderRegistry(): void {
  processEnvironment.providers = new ProviderRegistry();
}

/** Adds middleware to every call in the process, and returns a function that removes it. */
export function use(middleware: Middleware): () => void {
  processEnvironment.middleware = [...processEnvironment.middleware, checkMiddleware(middleware)];
  let isInstalled = true;
  return () => {
    const { middleware: all } = processEnvironment;
    if (isInstalled) processEnvironment.middleware = all.toSpliced(all.indexOf(middleware), 1);
    isInstalled = false;
  };
}

/**
 * For integrations: `find` is asked for the host whenever a conversation starts or is restored, or a
 * tool runs outside one. It is given the service, if there is one. Returns a function that removes it.
 */
export function addHost(find: HostFinder): () => void {
  processEnvironment.hostFinders.add(find);
  return () => void processEnvironment.hostFinders.delete(find);
}
