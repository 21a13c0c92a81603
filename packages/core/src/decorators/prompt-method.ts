import "reflect-metadata/lite";
import { type Recipe, recipes } from "../calls/callables";
import { invoke } from "../calls/invoke";
import type { PendingResponse } from "../calls/lazy-response";
import type { ModelLike } from "../models/model";
import type { Response } from "../responses/response";
import type { AnyFunction } from "../tools/function-tool";
import { methodTarget } from "./method-target";

export type CallMethod = (...args: never[]) => Promise<Response>;

export type AnswerOf<Method> = Method extends (...args: never[]) => Promise<Response<infer Answer>>
  ? Answer
  : unknown;

/** Replaces a method with one that sends what the original returns. Without a model, it takes one first. */
export function wrapPromptMethod(
  decorator: string,
  decoratorArguments: unknown[],
  { model, options }: Pick<Recipe, "model" | "options">,
): unknown {
  const target = methodTarget(decorator, decoratorArguments);
  const { method, key, isWrapped } = target;
  const wrappedMethod = isWrapped ? String(key) : undefined;

  function wrapper(this: object | undefined, ...args: never[]): PendingResponse {
    return invoke({
      model: model ?? (args[0] as ModelLike | undefined),
      isDefault: model !== undefined,
      options,
      args: model ? args : args.slice(1),
      self: this,
      name: String(key),
      wrappedMethod,
      body: () => method.apply(this, args),
    });
  }

  recipes.set(wrapper, { fn: method, options, model });
  return target.replaceWith(standIn(method, wrapper));
}

/** Makes a wrapper pass for the method that it replaces. */
export function standIn<Wrapper extends AnyFunction>(
  method: AnyFunction,
  wrapper: Wrapper,
): Wrapper {
  // Frameworks such as NestJS keep routes and roles on the function itself.
  for (const entry of Reflect.getOwnMetadataKeys(method)) {
    Reflect.defineMetadata(entry, Reflect.getOwnMetadata(entry, method), wrapper);
  }
  for (const key of ["name", "length"])
    Object.defineProperty(wrapper, key, Object.getOwnPropertyDescriptor(method, key) ?? {});
  return wrapper;
}
