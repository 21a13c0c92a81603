import { AsyncLocalStorage } from "node:async_hooks";
import { llm } from "toolscope";
import { type Host, addHost } from "toolscope/integration";
import type { Application } from "./application";
import { Scope } from "./scope";

/** The request or job that the running task belongs to. */
export const scopes = new AsyncLocalStorage<Scope>();

export const openApplications = new Set<Application>();

addHost(hostOf);

/** A service belongs to the application that made it, and anything else to that of the running request. */
function hostOf(self: object | undefined): Host | undefined {
  const current = scopes.getStore();
  const providing = self
    ? [...openApplications].filter((each) => each.wrappersOf(self.constructor).length > 0)
    : [];
  const owners =
    providing.length > 1
      ? providing.filter((each) =>
          each.wrappersOf(self!.constructor).some(({ instance }) => instance === self),
        )
      : providing;
  const owner = owners.length === 1 ? owners[0] : current?.application;
  if (owner)
    return (owner === current?.application && !current.isOver ? current : new Scope(owner)).host;
  return providing.length > 1 ? undecided(self!) : undefined;
}

/** A guess could send one application's prompts to another's provider. */
function undecided(self: object): Host {
  const message = `${self.constructor.name} is a provider of several Nest applications, and is used outside any request. Make the call inside that application's ToolscopeService.run().`;
  return { middleware: [{ request: () => Promise.reject(new llm.UsageError(message)) }] };
}
