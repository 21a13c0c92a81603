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
  /** What a numeric enum's values stand for. It joins the description once that is settled. */
  legend?: string;
  [keyword: string]: unknown;
}

function typesFor(keyword: string): string[] {
  if (/^(pattern|format|m..Length)$/.test(keyword)) return ["string"];
  if (keyword.endsWith("Items")) return ["array"];
  return keyword.endsWith("Properties") ? ["object"] : ["number", "integer"];
}

/**
 * Narrows a schema by a keyword wherever that has an effect: on the schema, on the branches of a
 * union or, with `orItems`, on an array's items. Returns false if there is no such place.
 */
export function constrain(
  schema: Draft,
  keyword: string,
  value: unknown,
  options: { orItems: boolean },
): boolean {
  if (schema.conversion === "bigint") return false;
  if (schema.anyOf)
    return schema.anyOf.filter((branch) => constrain(branch, keyword, value, options)).length > 0;
  const types = [schema.type ?? []].flat();
  if (!types.some((type) => typesFor(keyword).includes(type))) {
    return (
      options.orItems &&
      schema.items !== undefined &&
      constrain(schema.items, keyword, value, options)
    );
  }
  const present = schema[keyword];
  if (keyword === "integer")
    setTypes(
      schema,
      types.map((type) => (type === "number" ? "integer" : type)),
    );
  else if (typeof present === "number" && typeof value === "number" && /min|max/i.test(keyword)) {
    schema[keyword] = /min/i.test(keyword) ? Math.max(present, value) : Math.min(present, value);
  } else if (keyword === "pattern" && typeof present === "string" && present !== value) {
    // Both have to hold, and a schema has room for one.
    schema.pattern = `^(?=[\\s\\S]*?(?:${present}))[\\s\\S]*?(?:${String(value)})`;
  } else schema[keyword] = value;
  return true;
}

function setTypes(schema: Draft, types: string[]): void {
  schema.type = types.length === 1 ? types[0] : types;
}

export function withoutNull(schema: Draft): Draft {
  if (Array.isArray(schema.type))
    setTypes(
      schema,
      schema.type.filter((type) => type !== "null"),
    );
  if (schema.enum) schema.enum = schema.enum.filter((value) => value !== null);
  if (!schema.anyOf) return schema;
  const { anyOf, ...rest } = schema;
  const branches = anyOf.filter(({ type }) => type !== "null").map(withoutNull);
  return branches.length === 1 ? { ...branches[0], ...rest } : { ...schema, anyOf: branches };
}

/** Removes the marks that are not JSON Schema, and returns the conversions by JSON Pointer. */
export function finishDraft(
  schema: Draft,
  pointer = "#",
  found: Record<string, Conversion> = {},
): Record<string, Conversion> {
  if (schema.conversion !== undefined) found[pointer] = schema.conversion;
  if (schema.legend) schema.description = `${schema.description ?? ""} (${schema.legend})`.trim();
  delete schema.conversion;
  delete schema.legend;
  for (const keyword of ["items", "additionalProperties"] as const) {
    if (schema[keyword]) finishDraft(schema[keyword], `${pointer}/${keyword}`, found);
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
      finishDraft(child, `${pointer}/${keyword}/${step}`, found);
    }
  }
  return found;
}
