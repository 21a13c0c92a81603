export type JsonType = "string" | "number" | "integer" | "boolean" | "null" | "array" | "object";

/** A JSON Schema (2020-12). Keywords that are not listed here are allowed too. */
export interface JsonSchema {
  readonly type?: JsonType | readonly JsonType[];
  readonly description?: string;
  readonly default?: unknown;
  readonly const?: unknown;
  readonly enum?: readonly unknown[];
  readonly format?: string;
  readonly properties?: Readonly<Record<string, Subschema>>;
  readonly patternProperties?: Readonly<Record<string, Subschema>>;
  readonly additionalProperties?: Subschema;
  readonly required?: readonly string[];
  readonly items?: Subschema;
  readonly prefixItems?: readonly Subschema[];
  readonly anyOf?: readonly Subschema[];
  readonly oneOf?: readonly Subschema[];
  readonly allOf?: readonly Subschema[];
  readonly $ref?: string;
  readonly $defs?: Readonly<Record<string, Subschema>>;
  readonly [keyword: string]: unknown;
}

export type Subschema = JsonSchema | boolean;

export type EditableSchema = { -readonly [Keyword in keyof JsonSchema]: JsonSchema[Keyword] };

/** Whether a value is an object, and neither null nor a list. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function withoutUndefined(record: object): object {
  return Object.fromEntries(Object.entries(record).filter(([, value]) => value !== undefined));
}

/** Unlike structuredClone, this gives a node that is used twice two copies. */
export function copySchema(schema: JsonSchema): EditableSchema {
  return JSON.parse(JSON.stringify(schema)) as EditableSchema;
}

export function deepFreeze<Value>(value: Value): Value {
  if (typeof value === "object" && value !== null) {
    for (const child of Object.values(value)) deepFreeze(child);
    Object.freeze(value);
  }
  return value;
}

export function typesOf(schema: JsonSchema): readonly JsonType[] | undefined {
  return typeof schema.type === "string" ? [schema.type] : schema.type;
}

const HOLDS_SCHEMA_MAP = /^(properties|patternProperties|dependentSchemas|\$defs|definitions)$/;
const HOLDS_SCHEMAS =
  /^((any|one|all)Of|not|if|then|else|items|prefixItems|contains|propertyNames|(additional|unevaluated)(Properties|Items))$/;

/** Visits every node, children first, with the keyword that holds it ("" for the root). */
export function forEachNode(
  schema: EditableSchema,
  visit: (node: EditableSchema, keyword: string) => void,
  heldBy = "",
): void {
  for (const [keyword, held] of Object.entries(schema)) {
    let children: unknown[] = [];
    if (HOLDS_SCHEMAS.test(keyword)) children = [held].flat();
    else if (HOLDS_SCHEMA_MAP.test(keyword) && isRecord(held)) children = Object.values(held);
    for (const child of children) if (isRecord(child)) forEachNode(child, visit, keyword);
  }
  visit(schema, heldBy);
}

/** Follows a JSON Pointer in URI form, such as `#/$defs/Node`. */
export function nodeAt(root: JsonSchema, pointer: string): Subschema | undefined {
  if (pointer !== "#" && !pointer.startsWith("#/")) return undefined;
  let node: unknown = root;
  for (const key of pointerKeys(pointer)) node = (node as JsonSchema | undefined)?.[key];
  return node as Subschema | undefined;
}

export function pointerKeys(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((key) =>
      // The only escapes that decodeURIComponent refuses are those of lone surrogates.
      decodeURIComponent(key.replace(/%ED%[AB][0-9A-F]%[0-9A-F]{2}/gi, "\uFFFD"))
        .replaceAll("~1", "/")
        .replaceAll("~0", "~"),
    );
}

/** The schema that `node` sets for one member of an object or array. */
export function memberSchema(node: JsonSchema, key: string | number): Subschema | undefined {
  if (typeof key === "number") return node.prefixItems?.[key] ?? node.items;
  if (node.properties && Object.hasOwn(node.properties, key)) return node.properties[key];
  for (const pattern in node.patternProperties) {
    if (new RegExp(pattern, "u").test(key)) return node.patternProperties[pattern];
  }
  return node.additionalProperties;
}

export function allowsNull(schema: Subschema): boolean {
  if (typeof schema === "boolean") return schema;
  if (schema.enum) return schema.enum.includes(null);
  return typesOf(schema)?.includes("null") ?? schema.anyOf?.some(allowsNull) ?? false;
}

/** Also true of an object from another realm, such as a test runner's. */
export function isPlainObject(value: object): boolean {
  const prototype = Reflect.getPrototypeOf(value);
  return prototype === null || Reflect.getPrototypeOf(prototype) === null;
}
