import type { AsyncLocalStorage } from "node:async_hooks";
import type { ModelRef } from "./conversation";

// Made on first use, since it slows every promise of the process on Node 20 and 22.
let overrides: AsyncLocalStorage<ModelRef> | undefined;

export function runWithOverride<Result>(model: ModelRef, fn: () => Result): Result {
  overrides ??= new (process.getBuiltinModule("node:async_hooks").AsyncLocalStorage)();
  return overrides.run(model, fn);
}

/** The model of the nearest `llm.withModel` around the running task. */
export function currentOverride(): ModelRef | undefined {
  return overrides?.getStore();
}
