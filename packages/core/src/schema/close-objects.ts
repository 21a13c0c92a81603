import {
  type EditableSchema,
  forEachNode,
  isRecord,
  type JsonSchema,
  nodeAt,
  type Subschema,
} from "./json-schema";

const DESCRIBES_A_VALUE =
  /^(|properties|patternProperties|additionalProperties|items|prefixItems)$/;

/** Makes a hand-written schema refuse undeclared keys, except where it says how to treat them. */
export function closeObjects(root: EditableSchema): void {
  let composed = false;
  forEachNode(root, (node) => {
    const sources = [node.properties, node.$ref, node.anyOf, node.oneOf].filter(Boolean).length;
    composed ||= sources > 1 || "allOf" in node || "if" in node || "not" in node;
    composed ||= "dependentSchemas" in node;
  });

  forEachNode(root, (node, keyword) => {
    if ("additionalProperties" in node || "unevaluatedProperties" in node) return;
    if (!composed) {
      if (node.properties || (node === root && !declaresKeys(root, node))) {
        node.additionalProperties = false;
      }
    } else if (DESCRIBES_A_VALUE.test(keyword) && declaresKeys(root, node)) {
      // Closing the parts of a composed object would make each refuse the others' keys.
      node.unevaluatedProperties = false;
    }
  });
}

function declaresKeys(root: JsonSchema, node: Subschema | undefined): boolean {
  if (!isRecord(node)) return false;
  if (node.properties) return true;
  const parts = [...(node.allOf ?? []), ...(node.anyOf ?? []), ...(node.oneOf ?? [])];
  if (node.$ref) parts.push(nodeAt(root, node.$ref) ?? true);
  return parts.some((part) => declaresKeys(root, part));
}
