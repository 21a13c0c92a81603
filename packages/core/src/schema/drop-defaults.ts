import { canonicalJson } from "./canonical";
import type { Subschema } from "./json-schema";
import { ABSENT, mapMembers } from "./members";
import type { Validator } from "./validator";

/** Removes each property that has the value which it would get by being left out. */
export function dropDefaults(validator: Validator, node: Subschema, value: unknown): unknown {
  if (typeof node === "boolean" || typeof value !== "object" || value === null) return value;
  const branches = validator.candidates(node, value);
  const parts = [validator.target(node) ?? true, ...(node.allOf ?? [])];
  const rest = [...parts, ...(branches.length === 1 ? branches : [])].reduce<unknown>(
    (left, part) => dropDefaults(validator, part, left),
    value,
  );
  return mapMembers(node, rest, (schema, member, key) => {
    const fallback = typeof schema === "object" ? schema.default : undefined;
    const isDefault = fallback !== undefined && canonicalJson(fallback) === canonicalJson(member);
    return isDefault && typeof key === "string" ? ABSENT : dropDefaults(validator, schema, member);
  });
}
