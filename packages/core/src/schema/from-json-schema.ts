/** The type of the values that a literal JSON Schema accepts; `unknown` where it cannot tell. */
export type FromJsonSchema<Schema> = Schema extends { const: infer Value }
  ? Value
  : Schema extends { enum: readonly (infer Value)[] }
    ? Value
    : Schema extends { type: infer Type }
      ? OfType<Type extends readonly (infer Member)[] ? Member : Type, Schema>
      : Schema extends { anyOf: readonly (infer Branch)[] } | { oneOf: readonly (infer Branch)[] }
        ? FromJsonSchema<Branch>
        : unknown;

interface Scalars {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  null: null;
}

type OfType<Type, Schema> = Type extends keyof Scalars
  ? Scalars[Type]
  : Type extends "array"
    ? Schema extends { items: infer Item; prefixItems?: undefined }
      ? FromJsonSchema<Item>[]
      : unknown[]
    : ObjectOf<Schema, RequiredKeys<Schema>>;

type RequiredKeys<Schema> = Schema extends { required: readonly (infer Key)[] } ? Key : never;

type ObjectOf<Schema, Present> = Schema extends { properties: infer Properties }
  ? {
      -readonly [Key in keyof Properties & Present]: FromJsonSchema<Properties[Key]>;
    } & {
      -readonly [Key in Exclude<keyof Properties, Present>]?: FromJsonSchema<Properties[Key]>;
    }
  : Record<string, unknown>;

type DefaultedKeys<Schema> = Schema extends { properties: infer Properties }
  ? {
      [Key in keyof Properties]: Properties[Key] extends { default: unknown } ? Key : never;
    }[keyof Properties]
  : never;

/** What `run` gets for a JSON Schema: parameters with a default are always there. */
export type ArgumentsOf<Schema> = ObjectOf<Schema, RequiredKeys<Schema> | DefaultedKeys<Schema>>;
