import { UsageError } from "../errors";
import { type Format, partsOf } from "./format";
import { PartialJson } from "./partial-json";

/**
 * An answer that is still arriving. Any field may be missing, a string may be unfinished, and
 * everything is as JSON has it: a class is a plain object and a `Date` is a string.
 */
export type DeepPartial<Value> = Value extends string | Date | URL
  ? string
  : Value extends bigint
    ? string | number
    : Value extends number | boolean | null | undefined
      ? Value
      : Value extends ReadonlyMap<unknown, infer Item>
        ? { readonly [key: string]: DeepPartial<Item> | undefined }
        : Value extends readonly (infer Item)[] | ReadonlySet<infer Item>
          ? readonly DeepPartial<Item>[]
          : Value extends object
            ? {
                readonly [
                  Key in keyof Value as Value[Key] extends Function ? never : Key
                ]?: DeepPartial<Value[Key]>;
              }
            : unknown;

/** Takes a reply's text piece by piece, and gives the answer so far, or undefined if none has begun. */
export function partialReader(
  subject: string,
  format: Format | undefined,
): (delta: string) => unknown {
  const schema = format && partsOf(format).schema?.();
  if (!schema) {
    throw new UsageError(
      `${subject} needs a JSON format, and this call has ${format ? "an output parser" : "none"}. Give the call a class or llm.format<T>() as its format, or read the text.`,
    );
  }
  const json = new PartialJson(schema.absentIfNull);
  return (delta) => {
    json.write(delta);
    return schema.isWrapped ? json.snapshot()?.output : json.snapshot();
  };
}
