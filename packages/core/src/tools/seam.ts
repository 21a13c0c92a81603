import { UsageError } from "../errors";

/** Code around one operation. Call `next` to go on, as often as needed, or answer in its place. */
export type Around<Input, Output> = (
  input: Input,
  next: (changed?: Input) => Promise<Output>,
) => Promise<Output>;

/** A place where middleware wraps an operation. */
export class Seam<Input, Output> {
  // Replaced, never edited, so that a run in progress keeps the layers it started with.
  #installed: readonly { around: Around<Input, Output> }[] = [];

  /** Adds a layer for the whole process, and returns a function that removes it. */
  install(around: Around<Input, Output>): () => void {
    const entry = { around };
    this.#installed = [...this.#installed, entry];
    return () => {
      this.#installed = this.#installed.filter((other) => other !== entry);
    };
  }

  /** Runs `operation` inside the process's layers and then `local`, the first outermost. */
  run(
    input: Input,
    local: readonly Around<Input, Output>[],
    operation: (input: Input) => Promise<Output>,
  ): Promise<Output> {
    if (this.#installed.length === 0 && local.length === 0) return operation(input);
    const layers = [...this.#installed.map(({ around }) => around), ...local];
    const enter = async (depth: number, current: Input): Promise<Output> => {
      const around = layers[depth];
      if (!around) return operation(current);
      const output = await around(current, (changed = current) => enter(depth + 1, changed));
      if (output) return output;
      throw new UsageError(
        "A middleware function returned nothing. Return what `await next()` gives.",
      );
    };
    return enter(0, input);
  }
}
