import type { Signals } from "../errors";

/** The `signal` and `timeoutMs` that a run began with. All of its responses share them. */
export class RunBounds {
  readonly timeoutMs: number | undefined;
  #signal: AbortSignal | undefined;
  #hasStopped = false;

  constructor(options: { signal?: AbortSignal | undefined; timeoutMs?: number | undefined }) {
    this.#signal = options.signal;
    this.timeoutMs = options.timeoutMs;
  }

  get signal(): AbortSignal | undefined {
    return this.#signal;
  }

  /** Whether the app knows that the run has paused or was aborted, and has not gone on with it. */
  get hasStopped(): boolean {
    return this.#hasStopped;
  }

  /** Aborts the run, by taking this signal in the place of its own. */
  abortBy(aborted: AbortSignal): void {
    this.#signal = aborted;
  }

  stop(): void {
    this.#hasStopped = true;
  }

  /**
   * The signals of a step that the app starts. Once the app has been told of an abort, the step's
   * own signal takes the place of the aborted one. Before that it does not, or a loop that gives
   * each step a signal would never notice the abort.
   */
  admit(own: AbortSignal | undefined): Signals {
    if (this.#hasStopped && this.#signal?.aborted && own?.aborted === false) this.#signal = own;
    if (!this.#signal?.aborted) this.#hasStopped = false;
    return [own, this.#signal];
  }
}
