import type { Turn } from "../conversation/turn";
import {
  type Context,
  contextView,
  EMPTY_CONTEXT,
  OWN_SIGNAL,
  SCOPE,
} from "../environment/context";
import type { Host } from "../environment/host";
import { onAbort, ToolCancelledError, ToolTimeoutError } from "../errors";
import type { Charge } from "../messages/bill";
import type { TotalUsage } from "../messages/usage";
import type { Definition } from "../tools/definition";
import { NestedUsage } from "./attempt";
import type { Operation } from "./policy";
import type { Round } from "./round";
import type { ToolExecution } from "./tool-execution";

export const ABORTED = "the run was aborted.";

/** Tells this attempt's own timeout or cancellation from an error that the tool passed up. */
export class Interruption {
  constructor(readonly error: ToolTimeoutError | ToolCancelledError) {}
}

/**
 * The time limit, signal and context of one attempt at a tool call. Most tools need none of them.
 * It is also how a conversation inside the tool reaches the run around it.
 */
export class AttemptScope {
  /** Whether the tool itself has been invoked. */
  started = false;
  #operation: Operation | undefined;
  readonly #ctx: Context | undefined;
  #controller: AbortController | undefined;
  #interrupt: ((interruption: Interruption) => void) | undefined;

  constructor(
    private readonly definition: Definition,
    readonly execution: ToolExecution,
    operation: Operation,
    readonly host?: Host | undefined,
  ) {
    this.#operation = operation;
    this.#ctx = operation.ctx;
  }

  /** Undefined once the attempt is over, so that work which outlives its tool is on its own. */
  get operation(): Operation | undefined {
    return this.#operation;
  }

  /** The nearest turn around the tool call. */
  get turn(): Turn | undefined {
    const round = this.#operation?.round;
    return round?.turn ?? round?.policy.parent?.turn;
  }

  /** How many levels of runs may still lie inside the tool. */
  get depthLeft(): number {
    const { limits, parent } = this.#operation?.round.policy ?? {};
    return Math.min(limits?.maxDepth ?? Infinity, (parent?.depthLeft ?? Infinity) - 1);
  }

  /** Aborts when this attempt is cancelled or its time is up. */
  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal;
  }

  get isInterrupted(): boolean {
    return this.#controller?.signal.aborted ?? false;
  }

  context(): Context {
    return contextView(this.#ctx ?? EMPTY_CONTEXT, (key) => {
      if (key === "signal" || key === OWN_SIGNAL) return this.signal;
      if (key === "idempotencyKey" || key === "toolCall") return this.execution[key];
      if (key === "progress")
        return (value: unknown) => this.#operation?.run?.toolProgressed(this.execution, value);
      return key === SCOPE ? this : undefined;
    });
  }

  /** Counts the tokens of a request that was made inside the tool. */
  spend(usage: TotalUsage | null, charges: readonly Charge[]): void {
    if (this.#operation) new NestedUsage(this.execution, this.#operation.round).add(usage, charges);
  }

  /** Takes note of a reply's round in a conversation inside the tool. */
  noteRound(round: Round): void {
    if (this.#operation)
      (this.execution.innerRounds ??= new Map()).set(round.policy.environment, round);
  }

  /** Tells each tool call around this one that a write has started inside it. */
  noteWrite(name: string): void {
    const parent = this.#operation?.round.policy.parent;
    if (!parent?.operation) return;
    parent.execution.innerWrites = [...new Set([...parent.execution.innerWrites, name])];
    parent.noteWrite(name);
  }

  /** Waits for `work`, or rejects with an `Interruption`. */
  wait<Value>(work: PromiseLike<Value>, timeoutMs = this.definition.timeoutMs): Promise<Value> {
    return new Promise((resolve, reject) => {
      let stopWaiting: (() => void) | undefined;
      const timer = setTimeout(() => {
        if (this.started) this.#stop(new ToolTimeoutError(this.definition.name, timeoutMs));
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
      const signal = this.#operation?.signal;
      stopWaiting = onAbort(signal, () => this.cancel(ABORTED, signal!.reason));
      void Promise.resolve(work).then(resolve, reject).then(cleanUp);
    });
  }

  close(): void {
    this.#operation = undefined;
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
