import { type Context, signalOf } from "./context";
import type { ToolHooks, ToolRequest } from "./policy";

/** A class, whatever its constructor takes. */
export type ServiceClass<Service = object> = abstract new (...args: never[]) => Service;

/** A `@tool`, `@call` or `@prompt` method, with the places where a framework keeps its metadata. */
export interface Method {
  readonly key: string | symbol;
  /** The service's class. */
  readonly Class: ServiceClass;
  /** Each function that has been this method: overridden and wrapped ones first, the one that runs last. */
  readonly methods: readonly object[];
  /** Whether it has guards, or metadata that a guard could read, such as roles. */
  readonly isMarked: boolean;
}

/** A call to a `@tool` method. */
export interface MethodRequest extends ToolRequest, Method {}

/** What the app has given that can tell a host on whose behalf something runs. */
export interface HostClues {
  readonly ctx?: Context | undefined;
  /** The call's own signal, and the context's. */
  readonly signals?: readonly (AbortSignal | undefined)[];
  /** The host of the tool or call that this was started from. */
  readonly outer?: ToolHost | undefined;
}

/** The part of a `Host` that concerns tools. */
export interface ToolHost {
  /** Wraps the host's calls, outside their own middleware. */
  readonly middleware?: readonly ToolHooks[] | undefined;
  /** The host for one tool run, where its service or context can tell more than the conversation's start did. */
  forTool?(self: object | undefined, clues: HostClues): ToolHost | undefined;
  /** How to get the instance of a class that is listed as tools. Undefined if the host has none. */
  factoryOf?(Class: ServiceClass): (() => Promise<object>) | undefined;
  /** Decides on each call to a `@tool` method, before any other `authorize`. It has to run NestJS's guards. */
  authorize?(this: void, request: MethodRequest): boolean | Promise<boolean>;
  /** The values of a `@tool` method's decorated parameters, by position. */
  inject?(this: void, request: MethodRequest): Promise<readonly unknown[]>;
  /** Rejects unless a marked `@call` or `@prompt` method may run. */
  authorizeCall?(self: object, method: Method): Promise<void>;
}

/** Where a conversation began. All its requests and tool runs have the same object, so it can key a `WeakMap`. */
export interface Origin<Host = ToolHost> {
  /** That of the `@call` method or prompt function, if there is one. */
  readonly name: string | undefined;
  /** The application that it belongs to. */
  readonly host: Host | undefined;
}

/** The key under which a tool's context has the tool's host, for the calls that it is passed to. */
export const HOST = Symbol("host");

type HostFinder = (self: object | undefined, clues: HostClues) => ToolHost | undefined;

/** Those that `addHost` has installed. */
export const hostFinders = new Set<HostFinder>();

export function cluesOf(ctx: Context | undefined, signal?: AbortSignal): HostClues {
  const outer = (ctx as { [HOST]?: ToolHost } | undefined)?.[HOST];
  return { ctx, signals: [signal, signalOf(ctx)], outer };
}

export function hostOf(self: object | undefined, clues: HostClues): ToolHost | undefined {
  for (const find of hostFinders) {
    const host = find(self, clues);
    if (host) return host;
  }
  return undefined;
}

/** A service keeps its application's guards, also in a conversation that has no host. */
export function hostForTool(
  { host }: Origin,
  self: object | undefined,
  ctx: Context | undefined,
): ToolHost | undefined {
  if (host) return host.forTool?.(self, cluesOf(ctx)) ?? host;
  return hostFinders.size > 0 ? hostOf(self, cluesOf(ctx)) : undefined;
}
