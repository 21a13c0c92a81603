import { UsageError } from "../errors";
import type { Params } from "../providers/provider";
import { currentOverride, runWithOverride } from "./current-override";
import { type Model, type ModelLike, toModel } from "./model";

/** A model with its params: the same as `new llm.Model(id, params)`. */
export function model(modelId: ModelLike, params: Params = {}): Model {
  return toModel(modelId, params);
}

/**
 * Runs `fn` with another model, and all of its params, in place of those of each `@call`, `useModel`
 * and `response.resume`. It holds for all that `fn` starts, and for no other task. It does not
 * affect a `Model` that is called directly or handed to a prompt.
 */
export function withModel<Result>(override: ModelLike, fn: () => Result): Result {
  if (typeof fn !== "function") {
    throw new UsageError(
      "llm.withModel needs a function to run. Write llm.withModel(model, () => service.method(…)); for params, make the model with llm.model(id, params).",
    );
  }
  return runWithOverride(toModel(override), fn);
}

/** The model of the nearest `llm.withModel` around this task, or null. */
export function modelFromContext(): Model | null {
  return currentOverride() ?? null;
}

/** The model of the nearest `llm.withModel`, or else the one given. It is decided now, not at the request. */
export function useModel(fallback: ModelLike, params: Params = {}): Model {
  const own = toModel(fallback, params);
  return modelFromContext() ?? own;
}
