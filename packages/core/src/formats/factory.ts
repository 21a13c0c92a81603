import { checkOptions, type OptionRules, optionRules, UsageError } from "../errors";
import { isStandard } from "../schema/explicit-schema";
import type { FromJsonSchema } from "../schema/from-json-schema";
import { isRecord, type JsonSchema, withoutUndefined } from "../schema/json-schema";
import type { Signature } from "../schema/signature";
import { askCompiler, captureCallSite, once } from "../tools/signatures";
import { compiledSchema, explicitSchema } from "./answer-schema";
import {
  Format,
  type FormatOptions,
  type FormatParts,
  type FormatSpec,
  partsOf,
  toFormat,
} from "./format";

const FORMAT_RULES: OptionRules = {
  mode: [
    '"strict", "tool" or "json"; for a parser, use llm.outputParser',
    (mode) => mode === "strict" || mode === "tool" || mode === "json",
  ],
  name: optionRules.string,
  description: optionRules.string,
  formattingInstructions: optionRules.string,
};

export interface FormatFactory {
  /** How the compiler recognises this type. It does not exist at run time. */
  readonly "~toolscope"?: "format factory";
  /** A class, a Standard Schema or another format, with options. */
  <Answer>(formattable: FormatSpec<Answer>, options?: FormatOptions): Format<Answer>;
  /** Any type that JSON can carry, as in `llm.format<string[]>()`. */
  <Answer>(options?: FormatOptions & { type?: never; properties?: never }): Format<Answer>;
  /** JSON Schema, with no compiler. A literal one gives the answer its type. */
  <const Schema extends JsonSchema>(
    schema: Schema,
    options?: FormatOptions,
  ): Format<FromJsonSchema<Schema>>;
  /** JSON Schema, with the type that you say its answers have. */
  <Answer>(schema: JsonSchema, options?: FormatOptions): Format<Answer>;
}

function createFormat(first: object = {}, second?: FormatOptions, stamp?: Signature): Format {
  const isPlain = isRecord(first) && !(first instanceof Format) && !isStandard(first);
  const isOptions =
    isPlain && !second && Object.keys(first).every((key) => Object.hasOwn(FORMAT_RULES, key));
  const isType = stamp !== undefined || isOptions || (isPlain && "mode" in first);
  const options: FormatOptions = (isType ? first : second) ?? {};
  checkOptions("llm.format()", options, FORMAT_RULES);

  let parts: FormatParts;
  if (isType) {
    const site = stamp ? undefined : captureCallSite(createFormat);
    const signature = (): Signature =>
      stamp ?? askCompiler(site!, { format: "type", owner: { name: "" } });
    parts = { formattable: null, schema: once(() => compiledSchema(signature())) };
  } else if (isPlain) {
    const schema = explicitSchema(first);
    parts = { formattable: first, schema: () => schema };
  } else parts = partsOf(toFormat((first ?? false) as FormatSpec, createFormat)!);
  if (parts.parser && options.mode) {
    throw new UsageError(
      `An output parser reads free text, so it cannot have mode "${options.mode}". Leave the mode out.`,
    );
  }
  return new Format({ ...parts, ...withoutUndefined(options) });
}

/**
 * Describes the answer that a model has to give: `llm.format<AnyType>()`, `llm.format(jsonSchema)`,
 * or `llm.format(Book, { mode: "json" })`. Pass the result as a call's `format`.
 */
export const format = createFormat as FormatFactory;
