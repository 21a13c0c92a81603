import {
  type EditableSchema,
  type JsonSchema,
  type JsonType,
  type Subschema,
  typesOf,
} from "../../schema/json-schema";

// OpenAI's strict subset of JSON Schema, and its limits.
const KEPT =
  /^(type|title|description|default|enum|const|pattern|multipleOf|(exclusiveM|m)(in|ax)imum|(min|max)Items)$/;
const FORMATS = /^(date-time|time|date|duration|email|hostname|ipv4|ipv6|uuid)$/;
const MAX_PROPERTIES = 5000;
const MAX_ENUM_VALUES = 1000;
const MAX_DEPTH = 10;

// Rewritten below.
const STRUCTURE =
  /^(properties|required|additionalProperties|items|anyOf|oneOf|\$ref|\$defs|definitions)$/;
// Without these the model would not know the value's shape.
const UNSUPPORTED =
  /^(allOf|not|if|prefixItems|patternProperties|dependentSchemas|unevaluated\w+|\$dynamicRef)$/;
// Strict mode has no lookaround or backreferences.
const ADVANCED_PATTERN = /\(\?<?[=!]|\\[1-9k]/;

class Obstacle extends Error {}

/** Rewrites a schema for strict mode, or says what rules that out. */
export function toStrictSchema(root: JsonSchema): { schema: JsonSchema } | { obstacle: string } {
  let propertyCount = 0;
  let enumCount = 0;

  function rewrite(node: Subschema, path: string, depth: number): JsonSchema {
    const refuse = (reason: string): Obstacle => new Obstacle(`${path || "its schema"} ${reason}`);
    if (typeof node === "boolean") throw refuse("has no type");
    const unsupported = Object.keys(node).find((keyword) => UNSUPPORTED.test(keyword));
    if (unsupported)
      throw refuse(unsupported === "prefixItems" ? "is a tuple" : `uses ${unsupported}`);

    const strict = keepSupported(node);
    enumCount += node.enum?.length ?? 0;
    const types = typesOf(node);
    const branches = node.anyOf ?? node.oneOf;

    if (node.$ref !== undefined) {
      if (!/^#(\/(\$defs|definitions)\/[^/]+)?$/.test(node.$ref))
        throw refuse("has a $ref outside $defs");
      // A $ref may have no siblings.
      if (Object.keys(strict).length === 0) strict.$ref = node.$ref;
      else strict.anyOf = [{ $ref: node.$ref }];
    } else if (branches) {
      if (depth === 0 || node.properties) throw refuse("is a union of objects");
      strict.anyOf = branches.map((branch) => rewrite(branch, path, depth));
    } else if (!types) {
      const values = node.enum ?? ("const" in node ? [node.const] : undefined);
      if (!values || values.some((value) => value instanceof Object))
        throw refuse("accepts any value");
      const found = [...new Set(values.map((value) => (value === null ? "null" : typeof value)))];
      strict.type = (found.length === 1 ? found[0] : found) as JsonType | JsonType[];
    }

    if (types?.includes("array") && !branches)
      strict.items = rewrite(node.items ?? true, `${path}[]`, depth);
    if (types?.includes("object") && !branches) {
      if (node.additionalProperties !== false) throw refuse("is an object with free keys");
      if (depth >= MAX_DEPTH) throw refuse(`is nested more than ${MAX_DEPTH} objects deep`);
      const properties = Object.entries(node.properties ?? {}).map(([key, property]) => {
        const rewritten = rewrite(property, path ? `${path}.${key}` : key, depth + 1);
        return [key, node.required?.includes(key) ? rewritten : orNull(rewritten)] as const;
      });
      propertyCount += properties.length;
      strict.properties = Object.fromEntries(properties);
      strict.required = properties.map(([key]) => key);
      strict.additionalProperties = false;
    }

    for (const keyword of ["$defs", "definitions"]) {
      const definitions = node[keyword] as JsonSchema["$defs"];
      if (!definitions) continue;
      strict[keyword] = Object.fromEntries(
        Object.entries(definitions).map(([name, schema]) => [name, rewrite(schema, name, 1)]),
      );
    }
    return strict;
  }

  try {
    const schema = rewrite(root, "", 0);
    if (propertyCount > MAX_PROPERTIES)
      return { obstacle: `it has over ${MAX_PROPERTIES} properties` };
    if (enumCount > MAX_ENUM_VALUES)
      return { obstacle: `it has over ${MAX_ENUM_VALUES} enum values` };
    return { schema };
  } catch (error) {
    if (error instanceof Obstacle) return { obstacle: error.message };
    throw error;
  }
}

/** Other constraints move into the description. They are still enforced when the call comes. */
function keepSupported(node: JsonSchema): EditableSchema {
  const kept: EditableSchema = {};
  const moved: string[] = [];
  for (const [keyword, value] of Object.entries(node)) {
    if (STRUCTURE.test(keyword) || keyword.startsWith("$")) continue;
    const supported =
      keyword === "format"
        ? FORMATS.test(String(value))
        : KEPT.test(keyword) && !(keyword === "pattern" && ADVANCED_PATTERN.test(String(value)));
    if (supported) kept[keyword] = value;
    else moved.push(`${keyword}: ${JSON.stringify(value)}`);
  }
  if (moved.length > 0) kept.description = `${node.description ?? ""} (${moved.join(", ")})`.trim();
  return kept;
}

/** Strict mode requires every property, so null stands for "left out". */
function orNull(schema: JsonSchema): JsonSchema {
  if (allowsNull(schema)) return schema;
  if (schema.anyOf && !schema.type)
    return { ...schema, anyOf: [...schema.anyOf, { type: "null" }] };
  const types = typesOf(schema);
  if (types && !schema.enum && !schema.anyOf && !("const" in schema)) {
    return { ...schema, type: [...types, "null"] };
  }
  const { description, default: fallback, ...rest } = schema;
  return { anyOf: [rest, { type: "null" }], description, default: fallback };
}

function allowsNull(schema: Subschema): boolean {
  if (typeof schema === "boolean") return schema;
  if (schema.enum) return schema.enum.includes(null);
  return typesOf(schema)?.includes("null") ?? schema.anyOf?.some(allowsNull) ?? false;
}
