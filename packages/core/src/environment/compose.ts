import { UsageError } from "../errors";

/** Code around one operation. Call `next` to go on, as often as needed, or answer in its place. */
export type Around<Input, Output> = (
  input: Input,
  next: (changed?: Input) => Promise<Output>,
) => Promise<Output>;

/** Runs `operation` inside each middleware's function of this name, the first outermost. */
export function compose<Name extends string, Input, Output>(
  middleware: NoInfer<readonly Partial<Record<Name, Around<Input, Output>>>[]>,
  name: Name,
  input: Input,
  operation: (input: Input) => Promise<Output>,
): Promise<Output> {
  const layers = middleware.filter((each) => each[name]);
  if (layers.length === 0) return operation(input);
  const enter = async (depth: number, current: Input): Promise<Output> => {
    const layer = layers[depth];
    if (!layer) return operation(current);
    const output = await layer[name]!(current, (changed = current) => enter(depth + 1, changed));
    if (output) return output;
    throw new UsageError(
      "A middleware function returned nothing. Return what `await next()` gives.",
    );
  };
  return enter(0, input);
}
