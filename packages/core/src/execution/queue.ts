/** Starts tasks in the order given, with at most `width` running. */
export class Queue {
  #running = 0;
  readonly #waiting: (() => void)[] = [];

  constructor(private readonly width: () => number) {}

  /** @param task It rejects, and never throws. */
  run<Result>(task: () => Promise<Result>): Promise<Result> {
    const isFree = this.#running < this.width();
    if (isFree) this.#running++;
    const result = isFree
      ? task()
      : new Promise<void>((start) => this.#waiting.push(start)).then(task);
    result.then(this.#release, this.#release);
    return result;
  }

  readonly #release = (): void => {
    const next = this.#waiting.shift();
    if (next) next();
    else this.#running--;
  };
}
