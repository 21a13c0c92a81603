import { parseExact, stringifyExact } from "./exact-numbers";
import { type Subschema, typesOf } from "./json-schema";
import { mapMembers } from "./members";
import type { Validator } from "./validator";

/**
 * Some models send an array or object as JSON text. This decodes such text once, and only where
 * the schema has no place for a string. It gives the arguments as JSON, or undefined if none changed.
 */
export function withNestedDecoded(validator: Validator, args: unknown): string | undefined {
  const decoded = stringifyExact(decodeNested(validator, validator.root, args));
  return decoded === stringifyExact(args) ? undefined : decoded;
}

function decodeNested(validator: Validator, node: Subschema, value: unknown): unknown {
  if (typeof node === "boolean") return value;
  if (typeof value === "string") {
    if (!/^\s*[[{]/.test(value) || allowsStrings(validator, node)) return value;
    return parseExact(value) ?? value;
  }
  const [branch, rival] = validator.candidates(node, value);
  const next = validator.target(node) ?? (rival === undefined ? branch : undefined);
  if (next !== undefined) return decodeNested(validator, next, value);
  return mapMembers(node, value, (schema, member) => decodeNested(validator, schema, member));
}

function allowsStrings(validator: Validator, node: Subschema): boolean {
  if (typeof node === "boolean") return node;
  const target = validator.target(node);
  if (target !== undefined) return allowsStrings(validator, target);
  if (validator.isUnion(node))
    return validator.candidates(node, "").some((branch) => allowsStrings(validator, branch));
  return typesOf(node)?.includes("string") ?? true;
}
