import {
  allowsNull,
  type EditableSchema,
  type JsonSchema,
  type JsonType,
  nodeAt,
  type Subschema,
  typesOf,
} from "../../schema/json-schema";
import { ANTHROPIC_BUDGET, type Dialect, DIALECTS } from "./dialects";

// The keywords that hold other schemas, which are converted and not copied.
const STRUCTURE =
  /^(properties|required|additionalProperties|items|prefixItems|anyOf|oneOf|definitions)$/;
// Strict mode lacks these keywords, and dropping one would hide the value's shape from the model.
const UNSUPPORTED =
  /^(allOf|not|if|patternProperties|dependentSchemas|unevaluated\w+|\$dynamicRef)$/;

export interface StrictSchema {
  readonly schema: JsonSchema;
  /** How many of its properties are optional, and how many are unions. */
  readonly optional: number;
  readonly unions: number;
  /** Why a tool is better off without it, if it is. */
  readonly drawback: string | undefined;
}

export type Strictness = StrictSchema | { readonly obstacle: string };

class Obstacle extends Error {}

const results = new Map<Dialect, WeakMap<JsonSchema, Strictness>>();

/** Rewrites a schema in a provider's dialect, or says what rules that out. */
export function toStrictSchema(root: JsonSchema, dialect: Dialect): Strictness {
  if (!results.has(dialect)) results.set(dialect, new WeakMap());
  const known = results.get(dialect)!;
  if (!known.has(root)) {
    try {
      known.set(root, rewriteRoot(root, dialect));
    } catch (error) {
      if (!(error instanceof Obstacle)) throw error;
      known.set(root, { obstacle: error.message });
    }
  }
  return known.get(root)!;
}

/** As `toStrictSchema`, but within Anthropic's limits on what one request's strict schemas may have. */
export function toSendableSchema(root: JsonSchema, dialect: Dialect): Strictness {
  const result = toStrictSchema(root, dialect);
  const isOver =
    dialect === DIALECTS.anthropic &&
    "schema" in result &&
    (result.optional > ANTHROPIC_BUDGET.optional || result.unions > ANTHROPIC_BUDGET.unions);
  return isOver
    ? { obstacle: "it has more optional or union-typed parameters than one request allows" }
    : result;
}

/**
 * Why a tool with these parameters cannot be strict at each provider, or null where it can.
 * @param strict The tool's option of that name.
 */
export function strictObstacles(
  parameters: JsonSchema,
  strict?: true,
): Record<keyof typeof DIALECTS, string | null> {
  const at = (dialect: Dialect): string | null => {
    const result = toSendableSchema(parameters, dialect);
    if ("obstacle" in result) return result.obstacle;
    return (strict ? undefined : result.drawback) ?? null;
  };
  return {
    openai: at(DIALECTS.openai),
    anthropic: at(DIALECTS.anthropic),
    google: at(DIALECTS.google),
  };
}

function rewriteRoot(root: JsonSchema, dialect: Dialect): StrictSchema {
  const counts = { properties: 0, enumValues: 0, optional: 0, unions: 0 };
  let drawback: string | undefined;
  const { maxDepth = Infinity, openShapes } = dialect;

  function rewrite(given: Subschema, path: string, depth: number): JsonSchema {
    const refuse = (reason: string): Obstacle => new Obstacle(`${path || "its schema"} ${reason}`);
    if (given === false) throw refuse("accepts nothing");
    const node = given === true ? {} : given;
    const unsupported = Object.keys(node).find((keyword) => UNSUPPORTED.test(keyword));
    if (unsupported) throw refuse(`uses ${unsupported}`);

    const strict = keepSupported(node, dialect);
    counts.enumValues += node.enum?.length ?? 0;
    const branches = node.anyOf ?? node.oneOf;
    const types = branches ? undefined : typesOf(node);

    if (node.$ref !== undefined) {
      if (!/^#(\/(\$defs|definitions)\/[^/]+)?$/.test(node.$ref))
        throw refuse("has a $ref outside $defs");
      if (!dialect.recursion && isRecursive(root, node.$ref)) throw refuse("is recursive");
      // A $ref may have no siblings.
      if (Object.keys(strict).length === 0) strict.$ref = node.$ref;
      else strict.anyOf = [{ $ref: node.$ref }];
    } else if (branches) {
      if (depth === 0 || node.properties) throw refuse("is a union of objects");
      strict.anyOf = branches.map((branch) => rewrite(branch, path, depth));
    } else if (!types) {
      const values = node.enum ?? ("const" in node ? [node.const] : undefined);
      if (values && !values.some((value) => value instanceof Object)) {
        const found = [...new Set(values.map((value) => (value === null ? "null" : typeof value)))];
        strict.type = (found.length === 1 ? found[0] : found) as JsonType | JsonType[];
      } else if (!openShapes) throw refuse("accepts any value");
    }

    if (types?.includes("array")) {
      if (node.prefixItems && !openShapes) throw refuse("is a tuple");
      if (node.prefixItems)
        strict.prefixItems = node.prefixItems.map((item) => rewrite(item, `${path}[]`, depth));
      strict.items = rewrite(node.items || true, `${path}[]`, depth);
    }
    if (types?.includes("object")) {
      const { additionalProperties: free = true } = node;
      if (free !== false && !openShapes) throw refuse("is an object with free keys");
      if (depth >= maxDepth) throw refuse(`is nested more than ${maxDepth} objects deep`);
      Object.assign(strict, rewriteProperties(node, path, depth));
      strict.additionalProperties =
        typeof free === "boolean" ? free : rewrite(free, `${path}.*`, depth + 1);
    }

    for (const keyword of ["$defs", "definitions"]) {
      const definitions = Object.entries((node[keyword] ?? {}) as Record<string, Subschema>);
      if (definitions.length > 0)
        strict[keyword] = Object.fromEntries(
          definitions.map(([name, schema]) => [name, rewrite(schema, name, 1)]),
        );
    }
    return strict;
  }

  function rewriteProperties(
    { properties = {}, required = [] }: JsonSchema,
    path: string,
    depth: number,
  ): JsonSchema {
    const rewritten = Object.entries(properties).map(([key, property]) => {
      const place = path ? `${path}.${key}` : key;
      const schema = rewrite(property, place, depth + 1);
      const isOptional = !required.includes(key);
      // The model would have to send null, and so clear a field that it meant to leave alone.
      if (dialect.allRequired && isOptional && tellsNullFromAbsent(root, property))
        drawback ??= `${place} may be left out or null, which strict mode cannot tell apart`;
      counts.properties++;
      if (isOptional) counts.optional++;
      if (schema.anyOf ?? Array.isArray(schema.type)) counts.unions++;
      return [key, dialect.allRequired && isOptional ? orNull(schema) : schema] as const;
    });
    return {
      properties: Object.fromEntries(rewritten),
      required: dialect.allRequired ? Object.keys(properties) : required,
    };
  }

  const schema = rewrite(root, "", 0);
  const { maxProperties = Infinity, maxEnumValues = Infinity } = dialect;
  if (counts.properties > maxProperties)
    throw new Obstacle(`it has over ${maxProperties} properties`);
  if (counts.enumValues > maxEnumValues)
    throw new Obstacle(`it has over ${maxEnumValues} enum values`);
  return { schema, optional: counts.optional, unions: counts.unions, drawback };
}

function tellsNullFromAbsent(root: JsonSchema, property: Subschema): boolean {
  if (typeof property === "boolean" || property.default === null) return false;
  return [property, ...(property.anyOf ?? property.oneOf ?? [])].some((each) =>
    allowsNull((typeof each === "object" && each.$ref && nodeAt(root, each.$ref)) || each),
  );
}

function isRecursive(root: JsonSchema, $ref: string, through: readonly string[] = []): boolean {
  if (through.includes($ref)) return true;
  const inner = JSON.stringify(nodeAt(root, $ref)).matchAll(/(?<!\\)"\$ref":"([^"]*)"/g);
  return [...new Set(Array.from(inner, ([, each]) => each!))].some((each) =>
    isRecursive(root, each, [...through, $ref]),
  );
}

/** Other constraints move into the description. They are still enforced when the call comes. */
function keepSupported(node: JsonSchema, dialect: Dialect): EditableSchema {
  const kept: EditableSchema = {};
  const moved: string[] = [];
  for (const [keyword, value] of Object.entries(node)) {
    if (STRUCTURE.test(keyword) || keyword.startsWith("$")) continue;
    if (keyword === "const" && !dialect.hasConst) kept.enum = [value];
    else if (dialect.keeps(keyword, value)) kept[keyword] = value;
    else moved.push(`${keyword}: ${JSON.stringify(value)}`);
  }
  if (moved.length > 0) kept.description = `${node.description ?? ""} (${moved.join(", ")})`.trim();
  return kept;
}

function orNull(schema: JsonSchema): JsonSchema {
  if (allowsNull(schema)) return schema;
  if (schema.anyOf && !schema.type)
    return { ...schema, anyOf: [...schema.anyOf, { type: "null" }] };
  const types = typesOf(schema);
  if (types && !schema.enum && !schema.anyOf && !("const" in schema))
    return { ...schema, type: [...types, "null"] };
  const { description, default: fallback, ...rest } = schema;
  return { anyOf: [rest, { type: "null" }], description, default: fallback };
}
