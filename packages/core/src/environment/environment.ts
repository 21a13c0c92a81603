import { NoRegisteredProviderError } from "../errors";
import { BUILT_IN, type Route } from "../providers/registry";
import { type Context, scopeOf } from "./context";
import { debugTree, isDebugging } from "./debug";
import { cluesOf, type Host, hostOf, type Origin } from "./host";
import { checkMiddleware, type Middleware } from "./middleware";
import { processEnvironment } from "./process";

type Notice = "onEvent" | "onToolError" | "onLimit";

/** The providers, middleware and host of one conversation. */
export class Environment {
  /** All but the process's, the outermost first. */
  readonly #local: readonly Middleware[];
  #shared: readonly Middleware[] | undefined;
  #all: readonly Middleware[] = [];

  /** @param outer For a sub-agent, that of the conversation whose tool it is. */
  constructor(
    readonly origin: Origin,
    own: readonly Middleware[] = [],
    outer?: Environment,
  ) {
    const inherited = outer ? outer.#local : isDebugging() ? [debugTree] : [];
    const added = [...(origin.host?.middleware ?? []), ...own].map(checkMiddleware);
    this.#local = [...inherited, ...added.filter((each) => !inherited.includes(each))];
  }

  /** The process's as it is now, the host's and the call's own. */
  get middleware(): readonly Middleware[] {
    if (this.#shared !== processEnvironment.middleware) {
      this.#shared = processEnvironment.middleware;
      this.#all = [...this.#shared, ...this.#local];
    }
    return this.#all;
  }

  routeFor(modelId: string): Route {
    const { ownRoutes, providers } = processEnvironment;
    const ofHost = this.origin.host?.providers;
    const route =
      ownRoutes.get(modelId) ??
      ofHost?.find(modelId) ??
      providers.find(modelId) ??
      BUILT_IN.find(modelId);
    if (route) return route;
    const scopes = [BUILT_IN, providers, ofHost].flatMap((registry) => registry?.scopes ?? []);
    throw new NoRegisteredProviderError(modelId, [...new Set(scopes)].sort());
  }

  /** A service keeps its application's guards, also in a conversation that has no host. */
  hostForTool(self: object | undefined, ctx: Context | undefined, outer?: Host): Host | undefined {
    const { host } = this.origin;
    if (!host && processEnvironment.hostFinders.size === 0) return undefined;
    const clues = { ...cluesOf(ctx), outer: scopeOf(ctx)?.host ?? outer };
    return host ? (host.forTool?.(self, clues) ?? host) : hostOf(self, clues);
  }

  notify<Name extends Notice>(name: Name, ...args: Parameters<Required<Middleware>[Name]>): void {
    for (const each of this.middleware) if (each[name]) tell(each, name, args);
  }
}

/** What a listener throws or rejects with is logged, and changes nothing. */
export function tell(middleware: Middleware, name: Notice, args: readonly unknown[]): void {
  const log = (thrown: unknown): void => console.error(`toolscope: an ${name} hook threw.`, thrown);
  try {
    const returned: unknown = Reflect.apply(middleware[name]!, middleware, args);
    if (returned) Promise.resolve(returned).catch(log);
  } catch (thrown) {
    log(thrown);
  }
}
