import type { AsyncLocalStorage } from "node:async_hooks";
import type { ModelRef } from "./conversation";

// Made on first use, since it slows every promise of the process on Node 20 and 22.
let overrides: AsyncLocalStorage<ModelRef> | undefined;

export function runWithOverride<Result>(model: ModelRef, fn: () => Result): Result {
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
export function currentOverride(): ModelRef | undefined {
  return overrides?.getStore();
}
