import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { messageOf, SchemaError } from "../errors";
import { closeObjects } from "./close-objects";
import { formatPath } from "./faults";
import { copySchema, forEachNode, isRecord, type JsonSchema, nodeAt } from "./json-schema";
import { hasPattern } from "./length-first";
import type { Arguments, Refusal } from "./parse-arguments";

/** A schema of Zod 4, ArkType or another library that both validates and gives JSON Schema. */
export type StandardSchema<Output = unknown> = StandardSchemaV1<unknown, Output> &
  StandardJSONSchemaV1<unknown, Output>;

export interface ExplicitSchema {
  readonly parameters: JsonSchema;
  readonly accepted?: JsonSchema;
  /** Makes the value that `run` gets from arguments that fit `parameters`. */
  finish(args: Arguments): Finished | Promise<Finished>;
}

export type Finished = { readonly args: unknown } | Refusal;

/**
 * Prepares a schema that was written out, and not read from types.
 * @param failure How the error starts, if it cannot be used.
 */
export function readExplicitSchema(
  failure: string,
  given: JsonSchema | StandardSchema,
): ExplicitSchema {
  return orSchemaError(failure, () =>
    isStandard(given) ? fromStandardSchema(given) : fromJsonSchema(given),
  );
}

export function orSchemaError<Value>(failure: string, read: () => Value): Value {
  try {
    return read();
  } catch (cause) {
    throw new SchemaError(`${failure}: ${messageOf(cause)}`, { cause });
  }
}

export function isStandard(given: unknown): given is StandardSchema {
  return "~standard" in Object(given);
}

function fromJsonSchema(given: JsonSchema): ExplicitSchema {
  const parameters = normalize(given);
  forEachNode(parameters, checkPattern);
  const defaults = Object.entries(parameters.properties ?? {}).flatMap(([key, schema]) =>
    isRecord(schema) && "default" in schema ? [{ key, json: JSON.stringify(schema.default) }] : [],
  );
  return {
    parameters,
    finish(args): Finished {
      for (const { key, json } of defaults) {
        if (!Object.hasOwn(args, key)) args[key] = JSON.parse(json);
      }
      return { args };
    },
  };
}

export function jsonSchemaOf({ "~standard": standard }: StandardSchema): JsonSchema {
  if (!("jsonSchema" in (standard as object))) {
    throw new Error(
      `this ${standard.vendor} schema cannot give JSON Schema. Use Zod 4.2 or later (not zod/mini), ArkType, or plain JSON Schema.`,
    );
  }
  return standard.jsonSchema.input({ target: "draft-2020-12" });
}

function fromStandardSchema(given: StandardSchema): ExplicitSchema {
  const parameters = normalize(jsonSchemaOf(given));
  // The library judges strings itself. Its JSON Schema loses regex flags, trimming and the like.
  const accepted = copySchema(parameters);
  // The library would run a pattern on a string of any length, so we keep maxLength where there is a pattern.
  forEachNode(accepted, (node) => hasPattern(node) || delete node.maxLength);
  forEachNode(accepted, (node) => {
    for (const keyword of ["pattern", "format", "minLength"]) delete node[keyword];
    if (node.oneOf && !node.anyOf) [node.anyOf, node.oneOf] = [node.oneOf, undefined];
  });
  return {
    parameters,
    accepted,
    async finish(args): Promise<Finished> {
      const result = await given["~standard"].validate(args);
      if (!result.issues) return { args: result.value };
      return {
        faults: result.issues.map(({ path = [], message }) => ({
          path: formatPath(path.map((step) => (typeof step === "object" ? step.key : step))),
          message,
        })),
      };
    },
  };
}

function normalize(given: JsonSchema): JsonSchema {
  if (!isRecord(given) || given.type !== "object") {
    throw new Error(
      'they must be an object schema, such as { type: "object", properties: {…} } or z.object({…}).',
    );
  }
  const schema = copySchema(given);
  delete schema.$schema;
  forEachNode(schema, (node) => checkNode(schema, node));
  closeObjects(schema);
  return schema;
}

// The validator does not report these mistakes in a schema: it would fail every call, or let anything through.
function checkNode(root: JsonSchema, node: JsonSchema): void {
  if (node.$ref !== undefined && nodeAt(root, node.$ref) === undefined) {
    throw new Error(`$ref "${node.$ref}" leads nowhere. Point it into this schema's $defs.`);
  }
  for (const type of [node.type ?? []].flat()) {
    if (!/^(string|number|integer|boolean|null|array|object)$/.test(type)) {
      throw new Error(
        `"${type}" is not a JSON Schema type. Use string, number, integer, boolean, null, array or object.`,
      );
    }
  }
  if (node.required !== undefined && !Array.isArray(node.required)) {
    throw new Error('"required" must be a list of names, on the object that holds them.');
  }
  if (Array.isArray(node.items)) {
    throw new Error('"items" holds a list. In JSON Schema 2020-12 a tuple uses "prefixItems".');
  }
}

function checkPattern({ pattern }: JsonSchema): void {
  try {
    if (typeof pattern === "string") RegExp(pattern, "u");
  } catch (error) {
    throw new Error(
      `${messageOf(error)}. JSON Schema patterns run in Unicode mode; correct this one.`,
    );
  }
}
