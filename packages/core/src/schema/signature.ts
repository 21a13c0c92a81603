import type { JsonSchema } from "./json-schema";

/** A type that travels as JSON and has to be rebuilt for the method. */
export type BuiltIn = "Date" | "bigint" | "URL" | "Set" | "Map";

/** A built-in type, or an index into a signature's `classes`. */
export type Conversion = BuiltIn | number;

/** A class that arguments or answers are built into. */
export type Constructor = new () => object;

/** A class among a tool's parameter types. */
export interface DtoClass {
  readonly name: string;
  /** From a JSON key to the property that it fills, where `@Expose` makes them differ. */
  readonly renamed?: Readonly<Record<string, string>>;
  /** The JSON keys that may have a `@Transform`. */
  readonly transformed?: readonly string[];
  /** The JSON keys that stay absent if unsent, although the class gives them a default. */
  readonly undefaulted?: readonly string[];
  /** Set where a plain object, such as a `Partial` of the class, only borrows its decorators. */
  readonly borrowed?: Borrowing;
}

/** What a plain object takes from one class. */
export interface Borrowing {
  /** The JSON keys that come from this class. */
  readonly keys: readonly string[];
  /** The properties whose rules hold only if they are sent. */
  readonly loosened: readonly string[];
  /** The index of the next class that the same object borrows from. */
  readonly next?: number;
}

/** A part of a return type: one that has no parts of its own, or an index into its `nodes`. */
export type ResultRef =
  "unknown" | "nothing" | "string" | "number" | "boolean" | "null" | "never" | number;

/** An array, a tuple or a set. */
export interface ResultList {
  readonly prefix?: readonly ResultRef[];
  readonly items: ResultRef;
}

/** An object or a map. */
export interface ResultObject {
  readonly fields: Readonly<Record<string, ResultRef>>;
  readonly optional?: readonly string[];
  /** Members that are never sent, whatever else would declare them. */
  readonly hidden?: readonly string[];
  /** Fields that are sent only as own properties: a class's getters and what an ORM loads lazily. */
  readonly lazy?: readonly string[];
  /** Fields that a `@Transform` may mask, which only an instance of their class would apply. */
  readonly masked?: readonly string[];
  /** The values of other keys: of all, or of those that match `restPattern`. */
  readonly rest?: ResultRef;
  readonly restPattern?: string;
  /** A map's keys. */
  readonly keys?: ResultRef;
  /** What its `toJSON` is declared to return. */
  readonly json?: ResultRef;
}

/** A part of a return type that has parts, values or a reason of its own. */
export type ResultNode =
  | ResultList
  | ResultObject
  | { readonly anyOf: readonly ResultRef[] }
  | { readonly literals: readonly (string | number | boolean)[] }
  /** A type whose fields are not known, with the reason and the remedy. */
  | { readonly unread: string };

/** What a return type declares, as a graph in which each type stands once. */
export interface ResultShape {
  readonly root: ResultRef;
  readonly nodes: readonly ResultNode[];
}

/** How one of the function's parameters gets its value from the model's arguments. */
export type Binding =
  | { readonly kind: "context" }
  /** A framework's parameter decorator supplies it, so the model is not offered it. */
  | { readonly kind: "injected"; readonly name: string }
  | { readonly kind: "named" | "rest"; readonly name: string }
  | { readonly kind: "destructured"; readonly fields: readonly string[]; readonly dto?: number };

/**
 * What the compiler reads from one method or function. It is stamped into built code as JSON. A
 * format is read as a function with the one parameter `output`.
 */
export interface Signature {
  /** The name in the source, which a minifier cannot change. Empty for a nameless function. */
  readonly name: string;
  readonly description: string;
  readonly parameters: JsonSchema;
  /**
   * What is checked in place of `parameters`, where that shows rules which hold only after a
   * `@Transform` and are left to class-validator.
   */
  readonly accepted?: JsonSchema;
  readonly bindings: readonly Binding[];
  /** The arguments whose default is anything but a constant string, number, boolean or null. */
  readonly computedDefaults?: readonly string[];
  /** What the model may see of the result. Without it, everything is declared. */
  readonly result?: ResultShape;
  /** Keyed by JSON Pointers into the schema that is checked. */
  readonly conversions?: Readonly<Record<string, Conversion>>;
  readonly classes?: readonly DtoClass[];
  /** The constructors of `classes`. The one member that is code, not JSON. */
  readonly loadClasses?: () => readonly Constructor[] | Promise<readonly Constructor[]>;
}

/** Names one tool or format in the source, for the compiler to find during development. */
export interface SignatureQuery {
  /** A stack trace, taken where `tool` was applied or the format was given. */
  readonly stack: string;
  /** When that was, as `Date.now()` gives it. */
  readonly declaredAt: number;
  /** Set for a format: `owner` is the class, or else the stack leads to `llm.format<T>()`. */
  readonly format?: "class" | "type";
  /** The class that declares the method, or the free function. */
  readonly owner: { readonly name: string };
  /** The method's key, after `static ` for a static one. Absent for a free function. */
  readonly member?: string;
  /** The classes from the service's own up to `owner`, which is left out. */
  readonly heirs?: readonly { readonly name: string }[];
  /** The method's `design:paramtypes`, where the compiler emitted them. */
  readonly parameterTypes?: readonly unknown[];
}

/** What the compiler answers: a signature, or why there is none. */
export type SignatureAnswer = { readonly signature: Signature } | { readonly problem: string };
