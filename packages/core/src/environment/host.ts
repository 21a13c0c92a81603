import type { ToolRequest } from "../execution/policy";
import type { ProviderRegistry } from "../providers/registry";
import { type Context, originalOf, scopeOf, signalOf } from "./context";
import type { Middleware } from "./middleware";
import { processEnvironment } from "./process";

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
  readonly outer?: Host | undefined;
}

/** What an application framework supplies to the conversations that start in it. */
export interface Host {
  /** Asked before the process's own registry. */
  readonly providers?: ProviderRegistry | undefined;
  /** Wraps the host's calls, outside their own middleware. */
  readonly middleware?: readonly Middleware[] | undefined;
  /** The host for one tool call, where its service or context can tell more than the conversation's start did. */
  forTool?(self: object | undefined, clues: HostClues): Host | undefined;
  /** How to get the instance of a class that is listed as tools. Undefined if the host has none. */
  factoryOf?(Class: ServiceClass): (() => Promise<object>) | undefined;
  /** Decides on each call to a `@tool` method, before any other `authorize`. It has to run NestJS's guards. */
  authorize?(this: void, request: MethodRequest): boolean | Promise<boolean>;
  /** The values of a `@tool` method's decorated parameters, by position. */
  inject?(this: void, request: MethodRequest): Promise<readonly unknown[]>;
  /** Rejects unless a marked `@call` or `@prompt` method may run. */
  authorizeCall?(self: object, method: Method): Promise<void>;
  /**
   * What the model is told of an exception that is the framework's way to give a deliberate answer.
   * It then counts as an `llm.ToolError` would. Undefined for any other. It must not throw.
   */
  messageForModel?(this: void, thrown: unknown): string | undefined;
}

/** Where a conversation began. All its requests and tool calls have the same object, so it can key a `WeakMap`. */
export interface Origin {
  /** The name of the `@call` method or prompt function, if there is one. */
  readonly name: string | undefined;
  /** The application that it belongs to. */
  readonly host: Host | undefined;
}

export type HostFinder = (self: object | undefined, clues: HostClues) => Host | undefined;

export function cluesOf(ctx: Context | undefined, signal?: AbortSignal): HostClues {
  const original = originalOf(ctx);
  return { ctx: original, signals: [signal, signalOf(original)], outer: scopeOf(ctx)?.host };
}

export function hostOf(self: object | undefined, clues: HostClues): Host | undefined {
  for (const find of processEnvironment.hostFinders) {
    const host = find(self, clues);
    if (host) return host;
  }
  return undefined;
}

export function originOf(clues: HostClues = {}, self?: object, name?: string): Origin {
  return { name: name || undefined, host: hostOf(self, clues) };
}
