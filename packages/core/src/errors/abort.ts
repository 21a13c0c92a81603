import { LLMError } from "./base";

/** An `AbortSignal` stopped a request. `cause` is the signal's reason. */
export class AbortError extends LLMError {
  override name = "AbortError";

  constructor(signal: AbortSignal) {
    super("The request was aborted by its signal. To go on, send it again with another signal.", {
      cause: signal.reason,
    });
  }
}

// One listener for each signal, since Node warns of a leak past ten, and many runs may share one.
const waiting = new WeakMap<AbortSignal, Set<() => void>>();

/** Calls `react` when the signal aborts, or now if it has. Returns a function that stops waiting. */
export function onAbort(
  signal: AbortSignal | undefined,
  react: () => void,
): (() => void) | undefined {
  if (!signal) return undefined;
  if (signal.aborted) {
    react();
    return undefined;
  }
  let reactions = waiting.get(signal);
  if (!reactions) {
    const created = (reactions = new Set<() => void>());
    waiting.set(signal, created);
    signal.addEventListener("abort", () => created.forEach((each) => each()), { once: true });
  }
  reactions.add(react);
  return () => void reactions.delete(react);
}

/** Settles as `work` does or, once the signal aborts, as `instead` does. */
export function untilAborted<Value>(
  work: Promise<Value>,
  signal: AbortSignal | undefined,
  instead: () => Value | Promise<Value>,
): Promise<Value> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const stop = onAbort(signal, () => resolve(instead()));
    void work.then(resolve, reject).then(stop);
  });
}
