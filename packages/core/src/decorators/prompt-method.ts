import "reflect-metadata/lite";
import { invoke } from "../calls/invoke";
import type { PendingResponse } from "../calls/lazy-response";
import { declareRecipe, type Recipe } from "../calls/recipe";
import type { Response } from "../conversation/response";
import type { Method, ServiceClass } from "../environment/host";
import { describeMethod } from "../execution/nest-marks";
import { lineageOf, versionsOf } from "../tools/declarations";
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
  { modelFor, options }: Pick<Recipe, "modelFor" | "options">,
): unknown {
  const target = methodTarget(decorator, decoratorArguments);
  const { method, original, key } = target;

  // Worked out at the first call, since the decorators above this one have not run yet.
  const described = new WeakMap<object, Method>();
  function markedOn(self: object | undefined): Method | undefined {
    const isStatic = typeof self === "function";
    const level = isStatic ? self : self && Reflect.getPrototypeOf(self);
    if (!level) return undefined;
    let found = described.get(level);
    if (!found) {
      const lineage = lineageOf(level);
      const versions = [original, method, wrapper, ...versionsOf({ key, isStatic }, lineage)];
      const Class = (lineage[0] ?? Object) as ServiceClass;
      found = describeMethod("call", { key, Class, methods: [...new Set(versions)] });
      described.set(level, found);
    }
    return found.isMarked ? found : undefined;
  }

  const recipe: Recipe = { name: String(key), fn: method, options, modelFor, markedOn };
  function wrapper(this: object | undefined, ...args: never[]): PendingResponse {
    return invoke(recipe, this, args, modelFor === undefined);
  }

  declareRecipe(target, recipe);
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
