// How a conversation finds its request. Async context alone never says: behind a queue it is another user's.
import { AsyncLocalStorage } from "node:async_hooks";
import type { Scope } from "./scope";

/** The route or job that set the running task off. */
export const ambientScopes = new AsyncLocalStorage<Scope>();

/** The scope of each request object, and of each signal, context, instance and host that was made for one. */
export const ownScopes = new WeakMap<object, Scope>();

/** The first of these that was made for a request. */
export function scopeOf(candidates: readonly (object | undefined)[]): Scope | undefined {
  for (const candidate of candidates) {
    const scope = candidate && ownScopes.get(candidate);
    if (scope) return scope;
  }
  return undefined;
}
