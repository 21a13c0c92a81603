import type { ArgumentFault } from "../errors";
import { canonicalJson } from "./canonical";
import { formatPath } from "./faults";
import type { Subschema } from "./json-schema";
import { mapMembers } from "./members";
import type { Validator } from "./validator";

/** Enforces `uniqueItems` on a valid value in linear time. The library compares every pair. */
export function findDuplicate(
  validator: Validator,
  node: Subschema,
  value: unknown,
  path: readonly PropertyKey[] = [],
): ArgumentFault | undefined {
  if (typeof node === "boolean" || typeof value !== "object" || value === null) return undefined;
  if (Array.isArray(value) && validator.uniqueLists.has(node)) {
    const seen = new Set<string>();
    const position = value.findIndex((item) => seen.size === seen.add(canonicalJson(item)).size);
    if (position >= 0)
      return { path: formatPath([...path, position]), message: "repeats an earlier item" };
  }

  const branches = validator.candidates(node, value);
  const branch = branches.find((each) => branches.length === 1 || validator.accepts(each, value));
  let fault: ArgumentFault | undefined;
  for (const part of [validator.target(node), branch, ...(node.allOf ?? [])])
    fault ??= findDuplicate(validator, part ?? true, value, path);
  mapMembers(
    node,
    value,
    (schema, member, key) => (fault ??= findDuplicate(validator, schema, member, [...path, key])),
  );
  return fault;
}
