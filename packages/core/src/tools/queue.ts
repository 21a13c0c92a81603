/** Starts tasks in the order given, with at most `width` running. */
export class Queue {
  #running = 0;
  readonly #waiting: (() => void)[] = [];

  constructor(private readonly width: () => number) {}

  async run<Result>(task: () => Promise<Result>): Promise<Result> {
    if (this.#running < this.width()) this.#running++;
    else await new Promise<void>((start) => this.#waiting.push(start));
    try {
      return await task();
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#running--;
    }
  }
}
