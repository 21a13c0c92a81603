// What core reads of NestJS's metadata, so that a method's policy holds even where the integration is not loaded.
import "reflect-metadata/lite";
import type { Method } from "../environment/host";
import { SchemaError, UsageError } from "../errors";
import type { Binding } from "../schema/signature";

// Keys of the compiler, the injector, API docs, timers and events. They say nothing of who may call.
const NEUTRAL =
  /^(design:|self:|optional:|swagger\/(?!apiSecurity)|SCHEDULE|(scope:options|__injectable__|__entryProvider__|EVENT_LISTENER_METADATA)$)/;
const ROUTING = /^(path|method|host|__(?!guards__)\w+__)$/;

/** The key under which `@tool` keeps its own metadata. */
export const DECLARATIONS = Symbol.for("toolscope:tools");

/** @param kind A route's own settings mark a tool. They do not mark a call, which may be that route's handler. */
export function describeMethod(
  kind: "tool" | "call",
  { key, Class, methods }: Omit<Method, "isMarked">,
): Method {
  const isMark = (name: unknown): boolean =>
    typeof name === "symbol"
      ? name !== DECLARATIONS
      : !NEUTRAL.test(String(name)) && (kind === "tool" || !ROUTING.test(String(name)));
  const isMarked = [Class, ...methods].some((each) => Reflect.getMetadataKeys(each).some(isMark));
  return { key, Class, methods, isMarked };
}

/** Whether only a NestJS application can say if the method may run. */
export function needsNest({ Class, methods, isMarked }: Method): boolean {
  if (!isMarked) return false;
  return (
    ["__injectable__", "__controller__"].some((name) => Reflect.hasMetadata(name, Class)) ||
    [Class, ...methods].some((each) => Reflect.hasMetadata("__guards__", each))
  );
}

export function noApplication({ Class, key }: Method): UsageError {
  return new UsageError(
    `${Class.name}.${String(key)} has @UseGuards, route metadata or a decorated parameter, and there is no NestJS application to honour that. Import ToolscopeModule, and give the call a context that holds its request's @RequestSignal(), or make it inside ToolscopeService.run().`,
  );
}

/** Throws unless the parameters that NestJS fills are just those that the model is not offered. */
export function checkInjected(
  Class: { readonly name: string },
  key: string,
  bindings: readonly Binding[],
): void {
  const entries = (Reflect.getMetadata("__routeArguments__", Class, key) ?? {}) as Record<
    string,
    { index: number }
  >;
  const filled = new Set(Object.values(entries).map(({ index }) => index));
  const position = bindings.findIndex(
    ({ kind }, index) => (kind === "injected") !== filled.has(index),
  );
  if (position < 0) return;
  const subject = `Parameter ${position + 1} of the tool ${Class.name}.${key}`;
  throw new SchemaError(
    filled.has(position)
      ? `${subject} has a NestJS decorator that the compiler did not recognise, so the model could set it. In an override, repeat the decorator. Otherwise build again with the current compiler, or read the value from an llm.Context.`
      : `${subject} has a decorator that does not fill it from a NestJS request. Remove the decorator, or call this method from a @tool that has none.`,
  );
}
