import type { ToolHooks, ToolRequest } from "./policy";

/** A class, whatever its constructor takes. */
export type ServiceClass<Service = object> = abstract new (...args: never[]) => Service;

/** A call to a `@tool` method, with the places where a framework keeps its metadata. */
export interface MethodRequest extends ToolRequest {
  /** The service's class. */
  readonly Class: ServiceClass;
  /** Each function that has been this method: overridden and wrapped ones first, the one that runs last. */
  readonly methods: readonly object[];
}

/** The part of a `Host` that concerns tools. */
export interface ToolHost {
  /** Wraps the host's calls, outside their own middleware. */
  readonly middleware?: readonly ToolHooks[] | undefined;
  /** How to get the instance of a class that is listed as tools. Undefined if the host has none. */
  factoryOf?(Class: ServiceClass): (() => Promise<object>) | undefined;
  /** Decides on each call to a `@tool` method, before any other `authorize`. It has to run NestJS's guards. */
  authorize?(this: void, request: MethodRequest): boolean | Promise<boolean>;
}

/** Where a conversation began. All its requests and tool runs have the same object, so it can key a `WeakMap`. */
export interface Origin<Host = ToolHost> {
  /** That of the `@call` method or prompt function, if there is one. */
  readonly name: string | undefined;
  /** The application that it belongs to. */
  readonly host: Host | undefined;
}

type HostFinder = (self: object | undefined) => ToolHost | undefined;

/** Those that `addHost` has installed. */
export const hostFinders = new Set<HostFinder>();

export function hostOf(self: object | undefined): ToolHost | undefined {
  for (const find of hostFinders) {
    const host = find(self);
    if (host) return host;
  }
  return undefined;
}
