import { dereference, type OutputUnit, type Schema, validate } from "@cfworker/json-schema";
import {
  copySchema,
  type EditableSchema,
  forEachNode,
  type JsonSchema,
  nodeAt,
  type Subschema,
} from "./json-schema";
import { checkLengthFirst } from "./length-first";
import { type Branch, guardUnion } from "./union-guards";

const MIN_STEPS = 50_000;
const STEPS_PER_CHARACTER = 8;

/** One schema, prepared for checking values against it or against any of its nodes. */
export class Validator {
  /** A private copy: the validation library writes to its schema, and unions are rewritten. */
  readonly root: JsonSchema;
  /** The nodes whose `uniqueItems` is left to `findDuplicate`. */
  readonly uniqueLists = new Set<JsonSchema>();
  readonly #lookup: ReturnType<typeof dereference>;
  readonly #unions = new Map<JsonSchema, readonly Branch[]>();
  #stepsLeft = Infinity;
  readonly #chains = new Map<JsonSchema, JsonSchema>();

  /** @param inspect Sees the copy while its JSON Pointers are still those of `schema`. */
  constructor(schema: JsonSchema, inspect?: (root: JsonSchema) => void) {
    const root = copySchema(schema);
    this.root = root;
    this.#lookup = dereference(root as Schema);
    inspect?.(root);
    let isConditional = false;
    forEachNode(
      root,
      (_node, keyword) =>
        (isConditional ||= /^(not|if|contains|dependentSchemas|unevaluated\w+)$/.test(keyword)),
    );
    forEachNode(root, (node) => checkLengthFirst(root, node));
    forEachNode(root, (node) => {
      if (node.uniqueItems === true && !isConditional) {
        this.uniqueLists.add(node);
        node.uniqueItems = undefined;
      }
      this.#noteUnion(node);
      this.#countStepsThrough(node);
    });
    for (const [node, chain] of this.#chains) {
      Object.assign(node, chain, node.anyOf ? { anyOf: undefined } : { oneOf: undefined });
    }
  }

  /**
   * Bounds the work on one input, past which checks throw a RangeError. A recursive union whose
   * branches overlap can otherwise take exponential time.
   */
  allowWorkFor(textLength: number): void {
    this.#stepsLeft = MIN_STEPS + textLength * STEPS_PER_CHARACTER;
  }

  accepts(node: Subschema, value: unknown): boolean {
    return validate(value, node as Schema, "2020-12", this.#lookup, true).valid;
  }

  errors(value: unknown, { firstOnly }: { firstOnly: boolean }): OutputUnit[] {
    return validate(value, this.root as Schema, "2020-12", this.#lookup, firstOnly).errors;
  }

  /** What `node.$ref` names. */
  target(node: JsonSchema): Subschema | undefined {
    const uri = (node as Schema).__absolute_ref__;
    return uri === undefined ? undefined : (this.#lookup[uri] as Subschema | undefined);
  }

  isUnion(node: JsonSchema): boolean {
    return this.#unions.has(node);
  }

  /** The branches of the union at `node` that `value` could belong to. */
  candidates(node: JsonSchema, value: unknown): Subschema[] {
    return (this.#unions.get(node) ?? [])
      .filter(({ guard }) => !guard || this.accepts(guard, value))
      .map(({ schema }) => schema);
  }

  /** The library reads `$ref` each time that it goes through a node, so every recursion passes here. */
  #countStepsThrough(node: EditableSchema): void {
    const { $ref } = node;
    if ($ref === undefined) return;
    Object.defineProperty(node, "$ref", {
      get: () => {
        if (this.#stepsLeft-- < 0) throw new RangeError("Validation has used up its steps.");
        return $ref;
      },
    });
  }

  #noteUnion(node: EditableSchema): void {
    const schemas = node.anyOf ?? node.oneOf;
    if (!schemas) return;
    const resolve = (schema: Subschema): Subschema =>
      typeof schema === "object" && schema.$ref ? (nodeAt(this.root, schema.$ref) ?? true) : schema;
    const hasCondition = "if" in node || "then" in node || "else" in node;
    const guarded = hasCondition ? undefined : guardUnion(schemas, resolve);
    this.#unions.set(node, guarded?.branches ?? schemas.map((schema) => ({ schema })));
    if (guarded) this.#chains.set(node, guarded.chain);
  }
}
