import type { ArgumentFault } from "../errors";
import type { ReadableSchema } from "../schema/argument-reader";
import {
  type ExplicitSchema,
  type Finished,
  isStandard,
  jsonSchemaOf,
  orSchemaError,
  readExplicitSchema,
  type StandardSchema,
} from "../schema/explicit-schema";
import {
  allowsNull,
  copySchema,
  deepFreeze,
  forEachNode,
  isRecord,
  type JsonSchema,
  nodeAt,
} from "../schema/json-schema";
import type { Arguments } from "../schema/parse-arguments";
import { ReaderSource } from "../schema/reader-source";
import type { Constructor, Signature } from "../schema/signature";

const MAX_ANSWER_BYTES = 16 * 1024 * 1024;
const OUTPUT = "#/properties/output";
const UNUSABLE = "The format's schema cannot be used";

interface Source extends ReadableSchema, Pick<Signature, "name" | "classes" | "loadClasses"> {
  readonly finish?: ExplicitSchema["finish"];
  /** Whether `parameters` holds the answer under `output`. */
  readonly hasOutput: boolean;
}

/** A format's schema, with the means to check an answer against it. */
export class AnswerSchema extends ReaderSource {
  readonly name: string;
  readonly description: string | null;
  /** What the model is asked for. Providers take only an object. */
  readonly wire: JsonSchema;
  /** Whether the model has to put its answer under `output`. */
  readonly isWrapped: boolean;
  readonly #source: Source;
  /** Where the answer's own schema is. */
  readonly #pointer: string;
  #absentIfNull: Set<string> | undefined;

  constructor(source: Source, mayUnwrap: boolean) {
    super(
      { ...source, maxBytes: MAX_ANSWER_BYTES },
      `Format ${source.name} cannot build its answer`,
    );
    const { name, parameters, hasOutput } = source;
    const at = (pointer: string): JsonSchema => nodeAt(parameters, pointer) as JsonSchema;
    this.#source = source;
    this.#pointer = hasOutput ? (at(OUTPUT).$ref ?? OUTPUT) : "#";
    const own = at(this.#pointer);
    const isObject = mayUnwrap && own.type === "object" && own.properties !== undefined;
    const { $defs } = parameters;
    this.name = name;
    this.description = own.description ?? null;
    this.isWrapped = hasOutput && !isObject;
    this.wire = deepFreeze(isObject ? { ...own, ...($defs && { $defs }) } : parameters);
  }

  /** The class of the answer, once `prepare` is done. */
  get Class(): Constructor | undefined {
    const conversion = this.#source.conversions?.[this.#pointer];
    const dto = typeof conversion === "number" ? this.dtos[conversion] : undefined;
    return dto?.borrowed ? undefined : dto?.Class;
  }

  /** The keys that no type lets be null. Under strict mode, a model leaves one out by sending null. */
  get absentIfNull(): ReadonlySet<string> {
    if (this.#absentIfNull) return this.#absentIfNull;
    const properties: [string, JsonSchema | boolean][] = [];
    forEachNode(this.wire, (node) => properties.push(...Object.entries(node.properties ?? {})));
    const keys = new Set(properties.map(([key]) => key));
    for (const [key, schema] of properties) if (acceptsNull(this.wire, schema)) keys.delete(key);
    return (this.#absentIfNull = keys);
  }

  /** Checks a JSON text, and builds the answer from it. */
  async read(json: string): Promise<Finished> {
    const { hasOutput, finish } = this.#source;
    // Models that are only asked for JSON often give a list or a number without its wrapper.
    const addsOutput = hasOutput && (!this.isWrapped || !/^\s*\{/.test(json));
    await this.prepare();
    const read = await this.reader.read(addsOutput ? `{"output":${json}}` : json, {
      withDefaults: false,
    });
    const finished = "faults" in read || !finish ? read : await finish(read.args);
    if (!("faults" in finished))
      return { args: hasOutput ? (finished.args as Arguments).output : finished.args };
    return addsOutput ? { ...finished, faults: finished.faults.map(withoutOutput) } : finished;
  }
}

function acceptsNull(root: JsonSchema, schema: JsonSchema | boolean): boolean {
  const node = (isRecord(schema) && schema.$ref && nodeAt(root, schema.$ref)) || schema;
  return allowsNull(node) || (isRecord(node) && !(node.type ?? node.enum ?? node.anyOf));
}

function withoutOutput({ path, message }: ArgumentFault): ArgumentFault {
  return { path: path.replace(/^output\.?/, ""), message };
}

// `llm.format<T>()` is often written inside a method, and so runs for every request.
const compiled = new Map<string, AnswerSchema>();

export function compiledSchema(signature: Signature): AnswerSchema {
  // Two classes can have one schema and different rules.
  const key = signature.classes ? undefined : JSON.stringify(signature);
  const schema =
    (key && compiled.get(key)) || new AnswerSchema({ ...signature, hasOutput: true }, true);
  if (key) compiled.set(key, schema);
  return schema;
}

export function explicitSchema(given: JsonSchema | StandardSchema): AnswerSchema {
  const json = orSchemaError(UNUSABLE, () => (isStandard(given) ? jsonSchemaOf(given) : given));
  const hasOutput = json.type !== "object" || "anyOf" in json || "oneOf" in json;
  const whole = !hasOutput
    ? given
    : isStandard(given)
      ? wrapStandard(given, wrapJson(json))
      : wrapJson(json);
  const name = typeof json.title === "string" ? json.title : "answer";
  return new AnswerSchema({ ...readExplicitSchema(UNUSABLE, whole), name, hasOutput }, false);
}

function wrapJson(schema: JsonSchema): JsonSchema {
  const copy = copySchema(schema);
  forEachNode(copy, (node) => {
    if (node.$ref) node.$ref = node.$ref.replace(/^#(?!\/(\$defs|definitions)\/)/, OUTPUT);
  });
  const { $schema: _dialect, $id: _id, $defs, definitions, ...output } = copy;
  return { type: "object", properties: { output }, required: ["output"], $defs, definitions };
}

function wrapStandard({ "~standard": standard }: StandardSchema, json: JsonSchema): StandardSchema {
  return {
    "~standard": {
      version: 1,
      vendor: standard.vendor,
      jsonSchema: { input: () => json, output: () => json },
      async validate(value) {
        const result = await standard.validate((value as Arguments).output);
        if (!result.issues) return { value: { output: result.value } };
        return {
          issues: result.issues.map(({ message, path = [] }) => ({
            message,
            path: ["output", ...path],
          })),
        };
      },
    },
  };
}
