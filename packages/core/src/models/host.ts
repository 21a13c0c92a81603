import type { ProviderRegistry } from "../providers/registry";
import { type HostClues, hostFinders, hostOf, type Origin, type ToolHost } from "../tools/host";
import type { Middleware } from "./middleware";

/** What an application framework supplies to the conversations that start in it. */
export interface Host extends ToolHost {
  /** Asked before the process's own registry. */
  readonly providers?: ProviderRegistry | undefined;
  readonly middleware?: readonly Middleware[] | undefined;
}

/**
 * For integrations: `find` is asked for the host whenever a conversation starts or is restored, or a
 * tool runs outside one. It is given the service, if there is one. Returns a function that removes it.
 */
export function addHost(
  find: (self: object | undefined, clues: HostClues) => Host | undefined,
): () => void {
  hostFinders.add(find);
  return () => void hostFinders.delete(find);
}

/** The key under which a call tells `Model.call` where it was made. */
export const ORIGIN = Symbol("origin");

export function originOf(clues: HostClues = {}, self?: object, name?: string): Origin<Host> {
  return { name: name || undefined, host: hostOf(self, clues) };
}
