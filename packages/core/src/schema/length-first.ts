import { type EditableSchema, isRecord, type JsonSchema, nodeAt, typesOf } from "./json-schema";

/** A pattern can take time that grows exponentially with a text's length. */
export function hasPattern(node: JsonSchema): boolean {
  const branches = [node.allOf, node.anyOf, node.oneOf, node.then].flat();
  return (
    node.pattern !== undefined ||
    node.format !== undefined ||
    branches.some((branch) => isRecord(branch) && hasPattern(branch))
  );
}

/** Rewrites a node so that its patterns are never tried on a string that is over its `maxLength`. */
export function checkLengthFirst(root: JsonSchema, node: EditableSchema): void {
  const parts = [...partsOf(root, node, new Set())];
  const maxLength = Math.min(...parts.map((part) => Number(part.maxLength ?? Infinity)));
  if (maxLength === Infinity || !parts.some(hasPattern)) return;

  // $ref and the unions move too only for a string. For a list or an object, they lead to its members.
  const isText = parts.some((part) =>
    typesOf(part)?.every((type) => type === "string" || type === "null"),
  );
  const keywords = ["pattern", "format", ...(isText ? ["$ref", "allOf", "anyOf", "oneOf"] : [])];
  const gated: EditableSchema = {};
  for (const keyword of keywords.filter((each) => node[each] !== undefined)) {
    gated[keyword] = node[keyword];
    delete node[keyword];
  }
  // Where the validation library keeps what it has resolved a $ref to.
  Object.defineProperty(gated, "__absolute_ref__", { value: node.__absolute_ref__ });
  node.maxLength = maxLength;
  // oxlint-disable-next-line unicorn/no-thenable -- "then" is a JSON Schema keyword.
  node.allOf = [...(node.allOf ?? []), { if: { maxLength }, then: gated }];
}

/** The node, and all that a value has to fit along with it. */
function partsOf(root: JsonSchema, node: unknown, found: Set<JsonSchema>): Set<JsonSchema> {
  if (!isRecord(node) || found.has(node)) return found;
  const { $ref, allOf = [] } = node as JsonSchema;
  found.add(node);
  for (const part of [$ref && nodeAt(root, $ref), ...allOf]) partsOf(root, part, found);
  return found;
}
