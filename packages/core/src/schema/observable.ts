import { onAbort } from "../errors";

/** The part of RxJS's `Observable`, and of the types that interoperate with it, that is used here. */
interface Observable {
  subscribe(observer: {
    next(value: unknown): void;
    error(error: unknown): void;
    complete(): void;
  }): { unsubscribe(): void };
}

export function isObservable(value: unknown): value is Observable {
  if (typeof (value as Partial<Observable> | null | undefined)?.subscribe !== "function")
    return false;
  const { observable = "@@observable" } = Symbol as { observable?: symbol };
  return [observable, "@@observable", "pipe"].some((key) => key in (value as object));
}

/** Subscribes, and gives the last value, as NestJS does for a route. An abort unsubscribes. */
export function lastValueOf(source: Observable, signal: AbortSignal | undefined): Promise<unknown> {
  return new Promise((resolve, reject) => {
    let last: unknown;
    const subscription = source.subscribe({
      next: (value) => void (last = value),
      error: reject,
      complete: () => resolve(last),
    });
    onAbort(signal, () => {
      // What a teardown throws would otherwise be an uncaught exception.
      Promise.resolve()
        .then(() => subscription.unsubscribe())
        .then(resolve, reject);
    });
  });
}
