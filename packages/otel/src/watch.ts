export const DEFAULT_IDLE_TIMEOUT_MS = 60_000;

const watches = new Set<Watch>();

/** Ends a span that the application may walk away from, since only an ended span is exported. */
export class Watch {
  #timer: NodeJS.Timeout | undefined;

  constructor(readonly abandon: () => void) {
    // First, so that the application's own listener finds the spans ended when it flushes.
    if (watches.size === 0) process.prependListener("beforeExit", abandonAll);
    watches.add(this);
  }

  idleFor(timeoutMs: number): void {
    this.busy();
    this.#timer = setTimeout(this.abandon, timeoutMs).unref();
  }

  busy(): void {
    clearTimeout(this.#timer);
  }

  release(): void {
    this.busy();
    if (watches.delete(this) && watches.size === 0) process.off("beforeExit", abandonAll);
  }
}

export function abandonAll(): void {
  for (const watch of watches) watch.abandon();
}
