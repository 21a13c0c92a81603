import { isRecord, type JsonSchema, type JsonType, type Subschema, typesOf } from "./json-schema";

export interface Branch {
  readonly schema: Subschema;
  /** A shallow test that only this branch's values pass. Absent where branches overlap. */
  readonly guard?: JsonSchema;
}

export interface GuardedUnion {
  readonly branches: readonly Branch[];
  /** The same union as a chain of if/then/else. */
  readonly chain: JsonSchema;
}

/**
 * Finds a way to tell a union's branches apart by JSON type and by a tag property. Checking only
 * the one branch keeps recursive unions linear, and spares the model the other branches' faults.
 */
export function guardUnion(
  schemas: readonly Subschema[],
  resolve: (schema: Subschema) => Subschema,
): GuardedUnion | undefined {
  const shapes = schemas.map(resolve).filter((shape) => typeof shape === "object");
  if (shapes.length < schemas.length || !shapes.every(typesOf)) return undefined;

  const objects = shapes.filter((shape) => shape.type === "object");
  const tag = objects[1] && objects[0]?.required?.find((key) => separates(objects, key));
  const guards = shapes.map((shape): JsonSchema => {
    if (tag !== undefined && shape.type === "object") {
      return { type: "object", ...requireTag(tag, tagValues(shape, tag)) };
    }
    return { type: typesOf(shape)!.map((type) => (type === "integer" ? "number" : type)) };
  });

  const types: JsonType[] = guards.flatMap((guard) => (guard.required ? [] : typesOf(guard)!));
  if (tag !== undefined) types.push("object");
  if (!allDiffer(types)) return undefined;

  const allTags = tag === undefined ? [] : objects.flatMap((shape) => tagValues(shape, tag));
  const noMatch: JsonSchema = { type: types, ...(tag !== undefined && requireTag(tag, allTags)) };
  const branches = schemas.map((schema, index) => ({ schema, guard: guards[index]! }));
  return {
    branches,
    chain: branches.reduceRight<JsonSchema>(
      // oxlint-disable-next-line unicorn/no-thenable -- "then" is a JSON Schema keyword.
      (otherwise, { guard, schema }) => ({ if: guard, then: schema, else: otherwise }),
      noMatch,
    ),
  };
}

function requireTag(tag: string, values: readonly unknown[]): JsonSchema {
  return { required: [tag], properties: { [tag]: { enum: values } } };
}

function separates(objects: readonly JsonSchema[], key: string): boolean {
  const values = objects.map((shape) =>
    shape.required?.includes(key) ? tagValues(shape, key) : [],
  );
  return values.every((own) => own.length > 0) && allDiffer(values.flat());
}

function tagValues(shape: JsonSchema, key: string): readonly unknown[] {
  const tag = shape.properties?.[key];
  if (!isRecord(tag)) return [];
  return "const" in tag ? [tag.const] : (tag.enum ?? []);
}

function allDiffer(values: readonly unknown[]): boolean {
  return new Set(values.map((value) => JSON.stringify(value))).size === values.length;
}
