import type { JsonSchema } from "./json-schema";

/** A type that travels as JSON and has to be rebuilt for the method. */
export type Conversion = "Date" | "bigint" | "URL" | "Set" | "Map";

/** How one of the function's parameters gets its value from the model's arguments. */
export type Binding =
  | { readonly kind: "context" }
  | { readonly kind: "named" | "rest"; readonly name: string }
  | { readonly kind: "destructured"; readonly fields: readonly string[] };

/** What the compiler reads from one method or function. It is stamped into built code as JSON. */
export interface Signature {
  /** The name in the source, which a minifier cannot change. Empty for a nameless function. */
  readonly name: string;
  readonly description: string;
  readonly parameters: JsonSchema;
  readonly bindings: readonly Binding[];
  /** Keyed by JSON Pointers into `parameters`. */
  readonly conversions?: Readonly<Record<string, Conversion>>;
}

/** Names one tool in the source, for the compiler to find during development. */
export interface SignatureQuery {
  /** A stack trace, taken where `tool` was applied. */
  readonly stack: string;
  /** When that was, as `Date.now()` gives it. */
  readonly declaredAt: number;
  /** The run-time name of the class, or of the free function. */
  readonly owner: string;
  /** The method's key, after `static ` for a static one. Absent for a free function. */
  readonly member?: string;
}

export type SignatureAnswer = { readonly signature: Signature } | { readonly problem: string };
