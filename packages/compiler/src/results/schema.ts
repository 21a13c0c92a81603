import type { ResultNode, ResultRef } from "toolscope";
import type { Draft } from "../extract/draft";
import type { ResultReading } from "./shape";

/** What a model may be sent of a result, as JSON Schema. A type that stands twice is a `$ref`. */
export function resultSchema({ shape: { root, nodes }, details }: ResultReading): Draft {
  const uses = new Map<ResultRef, number>();
  const count = (ref: ResultRef): void => {
    uses.set(ref, (uses.get(ref) ?? 0) + 1);
    if (typeof ref !== "number") return;
    // Only an object gets a name, so a list or union counts for its members each time, up to twice.
    if (uses.get(ref)! <= (details.has(ref) ? 1 : 2)) partsOf(nodes[ref]!).forEach(count);
  };
  count(root);

  const names = new Map<number, string>();
  const definitions = new Map<string, Draft>();
  const open = new Set<number>();

  function describe(ref: ResultRef): Draft {
    if (ref === "unknown") return {};
    if (ref === "nothing" || ref === "never") return { type: "null" };
    if (typeof ref === "string") return { type: ref };
    const isShared = details.has(ref) && uses.get(ref)! > 1;
    if (!names.has(ref) && !open.has(ref)) {
      open.add(ref);
      const schema = describeNode(ref);
      open.delete(ref);
      if (!isShared && !names.has(ref)) return schema;
      definitions.set(nameOf(ref), schema);
    }
    return { $ref: `#/$defs/${nameOf(ref)}` };
  }

  function nameOf(id: number): string {
    const base = details.get(id)?.name.replace(/^__.*|\W/g, "") || "Type";
    if (!names.has(id)) names.set(id, [...names.values()].includes(base) ? `${base}${id}` : base);
    return names.get(id)!;
  }

  function describeNode(id: number): Draft {
    const node = nodes[id]!;
    if ("unread" in node) return { description: `An object is refused here: ${node.unread}.` };
    if ("literals" in node) return { enum: [...node.literals] };
    if ("anyOf" in node) return { anyOf: node.anyOf.map(describe) };
    if ("items" in node) {
      return {
        type: "array",
        ...(node.prefix?.length && { prefixItems: node.prefix.map(describe) }),
        ...(node.items !== "never" && { items: describe(node.items) }),
      };
    }
    if (node.json !== undefined) return describe(node.json);
    const sent = (details.get(id)?.fields ?? []).filter(
      ({ name, sentAs }) => sentAs !== undefined && node.fields[name] !== "nothing",
    );
    const properties = sent.map(({ name, sentAs, transformed }) => [
      sentAs,
      { ...describe(node.fields[name]!), ...(transformed && { transformed }) },
    ]);
    return {
      type: "object",
      properties: Object.fromEntries(properties) as Record<string, Draft>,
      required: sent
        .filter(({ name }) => !node.optional?.includes(name))
        .map(({ sentAs }) => sentAs!),
      additionalProperties: node.rest !== undefined && describe(node.rest),
    };
  }

  const schema = describe(root);
  return definitions.size > 0 ? { ...schema, $defs: Object.fromEntries(definitions) } : schema;
}

function partsOf(node: ResultNode): readonly ResultRef[] {
  if ("anyOf" in node) return node.anyOf;
  if ("items" in node) return [...(node.prefix ?? []), node.items];
  if (!("fields" in node)) return [];
  return node.json === undefined
    ? [...Object.values(node.fields), node.rest ?? "unknown"]
    : [node.json];
}
