import { isRecord, type JsonSchema, memberSchema, type Subschema } from "./json-schema";

/** Return this from `map` to leave a property out. */
export const ABSENT = Symbol("absent");

/** Copies an object or array, passing each member through `map` with the schema that covers it. */
export function mapMembers(
  node: JsonSchema,
  value: unknown,
  map: (schema: Subschema, member: unknown, key: string | number) => unknown,
): unknown {
  if (Array.isArray(value)) {
    return value.map((member, index) => map(memberSchema(node, index) ?? true, member, index));
  }
  if (!isRecord(value)) return value;
  const copy: Record<string, unknown> = {};
  for (const key of Object.keys(value)) {
    const member = map(memberSchema(node, key) ?? true, value[key], key);
    if (member !== ABSENT) copy[key] = member;
  }
  return copy;
}
