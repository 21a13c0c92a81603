import { brand, UsageError } from "../errors";
import { ANSWER_TOOL, type FormattingMode } from "../messages/content";
import { isStandard, type StandardSchema } from "../schema/explicit-schema";
import type { JsonSchema } from "../schema/json-schema";
import type { AnyFunction } from "../tools/function-tool";
import { askCompiler, captureCallSite, once, stampedSignature } from "../tools/signatures";
import { type AnswerSchema, compiledSchema, explicitSchema } from "./answer-schema";

/** A class whose instance the model is to describe. Its fields, JSDoc and class-validator rules are the schema. */
export interface FormatClass<Answer = unknown> {
  /** How the compiler recognises a class that is used as a format. It does not exist at run time. */
  readonly "~toolscope"?: "format";
  new (...args: never[]): Answer;
  /** Replaces what the model is told about the format, in any mode. */
  formattingInstructions?(): string | null;
}

/** What `format` can be: a class, a Standard Schema, or the result of `llm.format` or `llm.outputParser`. */
export type FormatSpec<Answer = unknown> =
  Format<Answer> | FormatClass<Answer> | StandardSchema<Answer>;

/** What `llm.format` takes besides the type. */
export interface FormatOptions {
  /** Defaults to the best that the model and the schema allow. */
  mode?: Exclude<FormattingMode, "parser"> | undefined;
  /** What the model sees the schema called. Defaults to the type's name. */
  name?: string | undefined;
  /** Replaces the type's JSDoc text. */
  description?: string | undefined;
  /** Replaces what the model is told about the format, in any mode. */
  formattingInstructions?: string | undefined;
}

export interface FormatParts extends Omit<FormatOptions, "mode"> {
  readonly mode?: FormattingMode | undefined;
  readonly formattable: unknown;
  /** Finding a schema can take the compiler, so it waits until one is needed. */
  readonly schema?: () => AnswerSchema;
  readonly parser?: (response: never) => unknown;
}

const PARTS = Symbol.for("toolscope:format parts");

/** The shape that a model's answer has to have. Make one with `llm.format` or `llm.outputParser`. */
export class Format<Answer = unknown> {
  /** The type that `parse()` gives. It does not exist at run time. */
  declare readonly "~answer"?: Answer;
  readonly #parts: FormatParts;

  constructor(parts: FormatParts) {
    this.#parts = parts;
  }

  get [PARTS](): FormatParts {
    return this.#parts;
  }

  get name(): string {
    return this.#parts.name ?? this.#parts.schema!().name;
  }

  /** The type's JSDoc text, or the schema's description. */
  get description(): string | null {
    return this.#parts.description ?? this.#parts.schema?.().description ?? null;
  }

  /** The JSON Schema that the model is asked for. What is not an object stands under `output`. */
  get schema(): JsonSchema {
    return this.#parts.schema?.().wire ?? {};
  }

  /** Null where it is chosen for each model. A response's format has the mode that was used. */
  get mode(): FormattingMode | null {
    return this.#parts.mode ?? null;
  }

  /** The class, schema or parser that it was made from. Null for a type. */
  get formattable(): unknown {
    return this.#parts.formattable;
  }

  /** What is added to the system message. */
  get formattingInstructions(): string | null {
    const { formattingInstructions, formattable, schema, mode } = this.#parts;
    if (formattingInstructions !== undefined) return formattingInstructions || null;
    const Class = (formattable ?? schema?.().Class) as Partial<FormatClass> | undefined;
    if (typeof Class?.formattingInstructions === "function")
      return Class.formattingInstructions() || null;
    if (mode === "tool")
      return `Give your final answer by calling the ${ANSWER_TOOL} tool, and not as text.`;
    return mode === "json"
      ? `Give your final answer as JSON, with nothing before or after it. It must follow this JSON Schema:\n${JSON.stringify(this.schema, null, 2)}`
      : null;
  }
}

brand({ Format });

export function partsOf(format: Format): FormatParts {
  return format[PARTS];
}

export function inMode<Answer>(
  format: Format<Answer>,
  mode: FormattingMode | undefined,
): Format<Answer> {
  return mode === undefined || mode === format.mode
    ? format
    : new Format({ ...partsOf(format), mode });
}

const schemas = new WeakMap<object, AnswerSchema>();

/** @param entry The public function that was given the format. Its caller's project has the class. */
export function toFormat<Answer>(
  given: FormatSpec<Answer> | null | undefined,
  entry: AnyFunction,
): Format<Answer> | undefined {
  if (given == null || given instanceof Format) return given ?? undefined;
  const known = schemas.get(given);
  const read = known ? (): AnswerSchema => known : schemaReader(given, entry);
  return new Format({
    formattable: given,
    schema: once(() => schemas.set(given, schemas.get(given) ?? read()).get(given)!),
  });
}

function schemaReader(given: FormatClass | StandardSchema, entry: AnyFunction): () => AnswerSchema {
  if (isStandard(given)) return () => explicitSchema(given);
  if (
    typeof given !== "function" ||
    !given.prototype ||
    /^(String|Number|Boolean|Array|Object)$/.test(given.name)
  ) {
    throw new UsageError(
      "format takes a class or a Standard Schema. For any other type write llm.format<number>() or llm.format<Book[]>(), for JSON " +
        "Schema llm.format(schema), and for a function llm.outputParser({ formattingInstructions }, parse).",
    );
  }
  const site = captureCallSite(entry);
  return () =>
    compiledSchema(stampedSignature(given) ?? askCompiler(site, { format: "class", owner: given }));
}
