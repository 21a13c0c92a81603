import { onAbort, ToolCancelledError, ToolTimeoutError } from "../errors";
import { type Context, EMPTY_CONTEXT, OWN_SIGNAL } from "./context";
import type { Definition } from "./definition";
import { HOST, type ToolHost } from "./host";

export const ABORTED = "the run was aborted.";

/** Tells this run's own timeout or cancellation from an error that the tool passed up. */
export class Interruption {
  constructor(readonly error: ToolTimeoutError | ToolCancelledError) {}
}

interface Setting {
  readonly ctx: Context | undefined;
  readonly signal: AbortSignal | undefined;
  readonly host?: ToolHost | undefined;
}

/** The time limit, signal and context of one attempt at a call. Most tools need none of them. */
export class RunScope {
  /** Whether the tool itself has been invoked. */
  started = false;
  #controller: AbortController | undefined;
  #interrupt: ((interruption: Interruption) => void) | undefined;

  constructor(
    private readonly definition: Definition,
    private readonly call: { readonly idempotencyKey: string },
    private readonly setting: Setting,
  ) {}

  get host(): ToolHost | undefined {
    return this.setting.host;
  }

  /** Aborts when this attempt is cancelled or its time is up. */
  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal;
  }

  get isInterrupted(): boolean {
    return this.#controller?.signal.aborted ?? false;
  }

  context(): Context {
    // A proxy, so that a Context subclass keeps its members, private ones too.
    return new Proxy(this.setting.ctx ?? EMPTY_CONTEXT, {
      get: (target, key): unknown => {
        if (key === "signal" || key === OWN_SIGNAL) return this.signal;
        if (key === "idempotencyKey") return this.call.idempotencyKey;
        if (key === HOST) return this.host;
        const value: unknown = Reflect.get(target, key);
        return typeof value === "function" && key !== "constructor" && !Object.hasOwn(target, key)
          ? value.bind(target)
          : value;
      },
    });
  }

  /** Waits for `work`, or rejects with an `Interruption`. */
  wait<Value>(work: PromiseLike<Value>): Promise<Value> {
    const { name, timeoutMs } = this.definition;
    return new Promise((resolve, reject) => {
      let stopWaiting: (() => void) | undefined;
      const timer = setTimeout(() => {
        if (this.started) this.#stop(new ToolTimeoutError(name, timeoutMs));
        else this.cancel(`its checks took over ${timeoutMs} ms.`);
      }, timeoutMs);
      const cleanUp = (): void => {
        clearTimeout(timer);
        stopWaiting?.();
      };
      this.#interrupt = (interruption): void => {
        cleanUp();
        reject(interruption);
      };
      const { signal } = this.setting;
      stopWaiting = onAbort(signal, () => this.cancel(ABORTED, signal!.reason));
      void Promise.resolve(work).then(resolve, reject).then(cleanUp);
    });
  }

  cancel(reason: string, cause?: unknown): void {
    this.#stop(new ToolCancelledError(this.definition.name, this.started, reason), cause);
  }

  #stop(error: ToolTimeoutError | ToolCancelledError, cause: unknown = error): void {
    this.#interrupt?.(new Interruption(error));
    (this.#controller ??= new AbortController()).abort(cause);
  }
}

export function isThenable<Value>(value: Value | PromiseLike<Value>): value is PromiseLike<Value> {
  return typeof (value as Partial<PromiseLike<Value>> | null | undefined)?.then === "function";
}
