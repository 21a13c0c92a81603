import type { Conversion } from "toolscope";

/** A JSON Schema in the making. */
export interface Draft {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  properties?: Record<string, Draft>;
  patternProperties?: Record<string, Draft>;
  additionalProperties?: Draft | false;
  required?: string[];
  items?: Draft;
  prefixItems?: Draft[];
  anyOf?: Draft[];
  $ref?: string;
  $defs?: Record<string, Draft>;
  /** Moved out of the schema once it is finished. */
  conversion?: Conversion;
  [keyword: string]: unknown;
}

function typesFor(keyword: string): string[] {
  if (/^(pattern|format|m..Length)$/.test(keyword)) return ["string"];
  if (keyword.endsWith("Items")) return ["array"];
  return keyword.endsWith("Properties") ? ["object"] : ["number", "integer"];
}

/**
 * Sets a keyword wherever it has an effect: on the schema, on the branches of a union, or else on
 * an array's items. Returns false if there is no such place.
 */
export function constrain(schema: Draft, keyword: string, value: unknown): boolean {
  if (schema.conversion === "bigint") return false;
  if (schema.anyOf)
    return schema.anyOf.filter((branch) => constrain(branch, keyword, value)).length > 0;
  const types = [schema.type ?? []].flat();
  if (!types.some((type) => typesFor(keyword).includes(type))) {
    return schema.items !== undefined && constrain(schema.items, keyword, value);
  }
  if (keyword === "integer") {
    const narrowed = types.map((type) => (type === "number" ? "integer" : type));
    schema.type = narrowed.length === 1 ? narrowed[0] : narrowed;
  } else if (keyword === "pattern" && typeof schema.pattern === "string") {
    // A template literal's own pattern has to hold as well.
    schema.pattern = `^(?=[\\s\\S]*?(?:${schema.pattern}))[\\s\\S]*?(?:${String(value)})`;
  } else schema[keyword] = value;
  return true;
}

/** Removes the conversion marks from a schema, and returns them by JSON Pointer. */
export function takeConversions(
  schema: Draft,
  pointer = "#",
  found: Record<string, Conversion> = {},
): Record<string, Conversion> {
  if (schema.conversion) found[pointer] = schema.conversion;
  delete schema.conversion;
  for (const keyword of ["items", "additionalProperties"] as const) {
    if (schema[keyword]) takeConversions(schema[keyword], `${pointer}/${keyword}`, found);
  }
  for (const keyword of [
    "properties",
    "patternProperties",
    "prefixItems",
    "anyOf",
    "$defs",
  ] as const) {
    for (const [key, child] of Object.entries(schema[keyword] ?? {})) {
      const step = encodeURIComponent(key.replaceAll("~", "~0").replaceAll("/", "~1"));
      takeConversions(child, `${pointer}/${keyword}/${step}`, found);
    }
  }
  return found;
}
