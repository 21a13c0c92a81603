import type { Subschema } from "./json-schema";
import { ABSENT, mapMembers } from "./members";
import type { Validator } from "./validator";

/**
 * Removes each `null` given for an optional property that cannot be null. Under strict mode, that
 * is the only way for a model to leave a property out.
 */
export function dropNulls(validator: Validator, node: Subschema, value: unknown): unknown {
  if (typeof node === "boolean" || typeof value !== "object" || value === null) return value;

  let result: unknown = value;
  for (const part of [validator.target(node) ?? true, ...(node.allOf ?? [])]) {
    result = dropNulls(validator, part, result);
  }
  result = dropInUnion(validator, validator.candidates(node, result), result);

  return mapMembers(node, result, (schema, member, key) => {
    if (member !== null) return dropNulls(validator, schema, member);
    const optional =
      typeof key === "string" &&
      Object.hasOwn(node.properties ?? {}, key) &&
      !node.required?.includes(key);
    return optional && !validator.accepts(schema, null) ? ABSENT : null;
  });
}

function dropInUnion(validator: Validator, branches: Subschema[], value: unknown): unknown {
  if (branches.length === 1) return dropNulls(validator, branches[0]!, value);
  if (branches.some((branch) => validator.accepts(branch, value))) return value;
  for (const branch of branches) {
    const cleaned = dropNulls(validator, branch, value);
    if (validator.accepts(branch, cleaned)) return cleaned;
  }
  return value;
}
