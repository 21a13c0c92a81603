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

function reactToAbort(this: AbortSignal): void {
  waiting.get(this)?.forEach((react) => react());
}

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
  const reactions = waiting.get(signal) ?? new Set();
  if (reactions.size === 0) {
    waiting.set(signal, reactions);
    signal.addEventListener("abort", reactToAbort);
  }
  reactions.add(react);
  return () => {
    // Node never collects a signal from AbortSignal.any or .timeout while it has a listener.
    if (reactions.delete(react) && reactions.size === 0)
      signal.removeEventListener("abort", reactToAbort);
  };
}

/** Settles as `work` does or, if the signal aborts first, as `instead` does. */
export function untilAborted<Value>(
  work: Promise<Value>,
  signal: AbortSignal | undefined,
  instead: () => Value | Promise<Value>,
): Promise<Value> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const stop = onAbort(signal, () => resolve(instead()));
    // The listener is removed as the promise settles. If it ran later, nobody would handle a rejection from `instead`.
    work.then(
      (value) => (stop?.(), resolve(value)),
      (error: unknown) => (stop?.(), reject(error)),
    );
  });
}

export function rejectOnAbort<Value>(
  work: Promise<Value>,
  signal: AbortSignal | undefined,
): Promise<Value> {
  return untilAborted(work, signal, () => Promise.reject(new AbortError(signal!)));
}

export type Signals = readonly (AbortSignal | undefined)[];

/**
 * Runs `work` with a signal that aborts when any of these does. Unlike with `AbortSignal.any`, none
 * of them refers to the work once it has settled.
 * @param leftovers The end of what the work has left running, which is waited for too.
 */
export function underSignals<Value>(
  signals: Signals,
  work: (signal: AbortSignal | undefined) => Promise<Value>,
  leftovers?: () => Promise<unknown>,
): Promise<Value> {
  const first = signals.find(Boolean);
  return signals.every((signal) => !signal || signal === first)
    ? work(first)
    : underJointSignal(signals, work, leftovers);
}

async function underJointSignal<Value>(
  signals: Signals,
  work: (signal: AbortSignal) => Promise<Value>,
  leftovers: (() => Promise<unknown>) | undefined,
): Promise<Value> {
  const joint = new AbortController();
  const stops = signals.map((signal) => onAbort(signal, () => joint.abort(signal!.reason)));
  try {
    return await work(joint.signal);
  } finally {
    void Promise.resolve(leftovers?.()).then(() => stops.forEach((stop) => stop?.()));
  }
}
