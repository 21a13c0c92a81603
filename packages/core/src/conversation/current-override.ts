import type { AsyncLocalStorage } from "node:async_hooks";
import type { Conversation } from "./conversation";
import { REPLACED_BY } from "./keys";
import type { Model, ModelLike } from "./model";

// Made on first use, since most programs never override a model.
let overrides: AsyncLocalStorage<Model> | undefined;

export function runWithOverride<Result>(model: Model, fn: () => Result): Result {
  overrides ??= new (process.getBuiltinModule("node:async_hooks").AsyncLocalStorage)();
  const storage = overrides;
  const result = storage.run(model, fn);
  if (!/^\[object (Async)?Generator\]$/.test(Object.prototype.toString.call(result))) return result;
  // A generator's body runs in the task of whoever reads it.
  const generator = result as Generator;
  for (const name of ["next", "return", "throw"] as const) {
    const step = generator[name].bind(generator) as (value: unknown) => IteratorResult<unknown>;
    generator[name] = (value?: unknown): IteratorResult<unknown> => storage.run(model, step, value);
  }
  return result;
}

/** The model of the nearest `llm.withModel` around the running task. */
export function currentOverride(): Model | undefined {
  return overrides?.getStore();
}

/** The model that a conversation's next request goes to: the one named, that of `llm.withModel`, or the same. */
export function nextModel({ model }: Conversation, named?: ModelLike): Model {
  const next = named ?? currentOverride();
  return next === undefined ? model : model[REPLACED_BY](next);
}
