import type { ArgumentFault } from "../errors";
import { formatPath } from "./faults";
import type { JsonSchema, Subschema } from "./json-schema";
import { mapMembers } from "./members";
import type { Conversion } from "./signature";
import type { Validator } from "./validator";

const CONVERTERS: Record<Conversion, (json: never) => unknown> = {
  Date(text: string): Date {
    const date = new Date(text);
    if (Number.isNaN(date.getTime())) throw new RangeError("Invalid date");
    return date;
  },
  bigint: (digits: string | number) => BigInt(digits),
  URL: (text: string) => new URL(text),
  Set: (members: unknown[]) => new Set(members),
  Map: (members: object) => new Map(Object.entries(members)),
};

/** Rebuilds the dates, sets and the like in arguments that have passed validation. */
export function convert(
  validator: Validator,
  conversions: ReadonlyMap<Subschema | undefined, Conversion>,
  json: unknown,
  faults: ArgumentFault[],
): unknown {
  const path: (string | number)[] = [];

  function visit(node: Subschema, value: unknown): unknown {
    if (typeof node === "boolean") return value;
    const conversion = conversions.get(node);
    const built = visitInside(node, value);
    if (!conversion) return built;
    try {
      return CONVERTERS[conversion](built as never);
    } catch {
      faults.push({ path: formatPath(path), message: `is not a valid ${conversion}` });
      return built;
    }
  }

  function visitInside(node: JsonSchema, value: unknown): unknown {
    const branches = validator.candidates(node, value);
    const next =
      validator.target(node) ??
      branches.find((branch) => branches.length === 1 || validator.accepts(branch, value));
    if (next !== undefined) return visit(next, value);
    return mapMembers(node, value, (schema, member, key) => {
      path.push(key);
      const built = visit(schema, member);
      path.pop();
      return built;
    });
  }

  return visit(validator.root, json);
}
