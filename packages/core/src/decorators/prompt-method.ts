import "reflect-metadata/lite";
import { type Invocation, invoke } from "../calls/invoke";
import type { PendingResponse } from "../calls/lazy-response";
import type { Content } from "../messages/message";
import type { Response } from "../responses/response";
import type { StreamResponse } from "../responses/streaming/stream-response";
import type { AnyFunction } from "../tools/function-tool";
import { methodTarget } from "./method-target";

export type CallMethod = (...args: never[]) => Promise<Response>;

/** A free prompt function. It can return plain content, since its type is not fixed by a class. */
export type PromptFunction<Args extends unknown[]> = (
  ...args: Args
) => Content | Promise<Content> | Promise<Response>;

/** A function that calls a model. `fn.stream(…)` is `fn(…).stream()`. */
export interface CallFunction<Args extends unknown[]> {
  (...args: Args): PendingResponse;
  stream(this: void, ...args: Args): Promise<StreamResponse>;
}

export function withStream<Args extends unknown[]>(
  fn: (...args: Args) => PendingResponse,
): CallFunction<Args> {
  return Object.assign(fn, { stream: (...args: Args) => fn(...args).stream() });
}

/** Replaces a method with one that sends what the original returns. */
export function wrapPromptMethod(
  decorator: string,
  decoratorArguments: unknown[],
  describe: (args: unknown[]) => Pick<Invocation, "model" | "options" | "args">,
): unknown {
  const target = methodTarget(decorator, decoratorArguments);
  const { method, key, isWrapped } = target;
  const wrappedMethod = isWrapped ? String(key) : undefined;

  function wrapper(this: object | undefined, ...args: never[]): PendingResponse {
    return invoke({
      ...describe(args),
      self: this,
      wrappedMethod,
      body: () => method.apply(this, args),
    });
  }

  return target.replaceWith(standIn(method, wrapper));
}

/** Makes a wrapper pass for the method that it replaces. */
export function standIn(method: AnyFunction, wrapper: AnyFunction): AnyFunction {
  // Frameworks such as NestJS keep routes and roles on the function itself.
  for (const entry of Reflect.getOwnMetadataKeys(method)) {
    Reflect.defineMetadata(entry, Reflect.getOwnMetadata(entry, method), wrapper);
  }
  Object.defineProperties(wrapper, {
    name: { value: method.name },
    length: { value: method.length },
  });
  return wrapper;
}
