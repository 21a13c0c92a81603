import { llm } from "toolscope";
import { addHost, type Host, type HostClues } from "toolscope/integration";
import type { Application } from "./application";
import { messageForModel } from "./exceptions";
import { noRequest } from "./execution-context";
import { authorizeCall, authorizeTool } from "./guards";
import { injectParameters } from "./parameters";
import { ambientScopes, ownScopes, scopeOf } from "./requests";
import { Scope } from "./scope";

export const openApplications = new Set<Application>();

addHost(findHost);

/** A service belongs to the application that made it, and anything else to that of its request. */
function findHost(self: object | undefined, clues: HostClues): Host | undefined {
  const given = explicitScope(self, clues);
  const providing = self
    ? [...openApplications].filter((each) => each.wrappersOf(self.constructor).length > 0)
    : [];
  const owners =
    providing.length > 1
      ? providing.filter((each) =>
          each.wrappersOf(self!.constructor).some(({ instance }) => instance === self),
        )
      : providing;
  const owner = owners.length === 1 ? owners[0] : (given ?? ambientScopes.getStore())?.application;
  if (owner) return hostFor(owner === given?.application ? given : new Scope(owner));
  return providing.length > 1 ? undecided(self!) : undefined;
}

function explicitScope(self: object | undefined, clues: HostClues): Scope | undefined {
  return scopeInClues(clues) ?? scopeOf([self]) ?? ambientScopes.getStore()?.granted;
}

function scopeInClues({ ctx, signals = [], outer }: HostClues): Scope | undefined {
  return scopeOf([ctx, ...signals, outer]);
}

function hostFor(scope: Scope): Host {
  const { application } = scope;
  const host: Host = {
    ...application.settings,
    factoryOf(Class) {
      const wrappers = application.wrappersOf(Class);
      const wrapper = wrappers.findLast(({ token }) => token === Class) ?? wrappers.at(-1);
      if (wrapper && !wrapper.isDependencyTreeStatic() && !scope.hasRequest)
        throw noRequest(`${Class.name} is request-scoped`);
      return wrapper && (() => scope.instanceOf(wrapper));
    },
    authorize: (request) => authorizeTool(scope, request),
    authorizeCall: (self, method) => authorizeCall(scope, self, method),
    inject: (request) => injectParameters(scope, request),
    messageForModel,
    // A conversation that has a request keeps it, unless it is given the context of another.
    forTool(self, clues) {
      const given = scope.hasRequest ? scopeInClues(clues) : explicitScope(self, clues);
      return given !== scope && given?.application === application ? hostFor(given) : undefined;
    },
  };
  if (scope.hasRequest) ownScopes.set(host, scope);
  return host;
}

/** A guess could send one application's prompts to another's provider, or skip its guards. */
function undecided(self: object): Host {
  const refuse = (): Promise<never> =>
    Promise.reject(
      new llm.UsageError(
        `${self.constructor.name} is a provider of several Nest applications, and is used outside any request. Make the call inside that application's ToolscopeService.run().`,
      ),
    );
  return {
    middleware: [{ request: refuse }],
    authorize: ({ isMarked }) => !isMarked || refuse(),
    authorizeCall: refuse,
    messageForModel,
  };
}
