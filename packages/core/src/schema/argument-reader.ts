import { canonicalJson } from "./canonical";
import { Converter, type Step } from "./convert";
import { withNestedDecoded } from "./decode-nested";
import { dropDefaults } from "./drop-defaults";
import { dropNulls } from "./drop-nulls";
import type { Dto } from "./dto";
import { findDuplicate } from "./duplicates";
import { toFaults } from "./faults";
import { nodeAt, type Subschema } from "./json-schema";
import { type Arguments, parseArguments, type Refusal, refusal } from "./parse-arguments";
import type { Conversion, Signature } from "./signature";
import { Validator } from "./validator";

// Past this size the model is told the first faults only; listing them all would take long.
const FULL_REPORT_LENGTH = 20_000;

export type ReadableSchema = Pick<Signature, "parameters" | "accepted" | "conversions"> &
  Partial<Pick<Signature, "bindings">> & { readonly maxBytes?: number };

export type Read = { readonly args: Arguments; readonly wholes?: readonly unknown[] } | Refusal;

/** Turns a call's JSON text into checked values, or says what is wrong with it. */
export class ArgumentReader {
  readonly #validator: Validator;
  readonly #conversions = new Map<Subschema | undefined, Conversion>();
  /** The dates, where class-transformer may build one before the converter can. */
  readonly #earlyDates = new Map<Subschema | undefined, Step>();

  constructor(
    private readonly schema: ReadableSchema,
    private readonly dtos: readonly Dto[],
  ) {
    const hasTransforms = dtos.some((dto) => dto.hasTransforms);
    this.#validator = new Validator(schema.accepted ?? schema.parameters, (root) => {
      for (const [pointer, conversion] of Object.entries(schema.conversions ?? {})) {
        this.#conversions.set(nodeAt(root, pointer), conversion);
        if (hasTransforms && conversion === "Date")
          this.#earlyDates.set(nodeAt(root, pointer), "DateText");
      }
    });
  }

  /** `wholes` holds, by position, the instances of destructured class parameters. */
  read(text: string, { withDefaults }: { withDefaults: boolean }): Read | Promise<Read> {
    const checked = this.#checkWithinReason(text);
    if ("faults" in checked) return checked;
    if (withDefaults) this.#fillDefaults(checked.args, (key) => !this.#isOfClass(key));
    return this.#conversions.size + this.dtos.length > 0
      ? this.#build(checked.args, withDefaults)
      : checked;
  }

  /** Text that is the same however a call orders, spaces or encodes its arguments, or spells out a default. */
  meaningOf(text: string): string {
    const checked = this.#checkWithinReason(text);
    if ("faults" in checked) return text;
    this.#validator.allowWorkFor(text.length);
    return canonicalJson(dropDefaults(this.#validator, this.#validator.root, checked.args));
  }

  #checkWithinReason(text: string): Read {
    try {
      return this.#check(text, true);
    } catch (error) {
      // The library spreads its errors into a call, which overflows near 100,000 of them.
      if (error instanceof RangeError)
        return refusal("are too large or too intricate to check; send less at a time");
      throw error;
    }
  }

  #check(text: string, mayDecode: boolean): Read {
    const parsed = parseArguments(text, this.schema.maxBytes);
    if ("faults" in parsed) return parsed;
    const validator = this.#validator;
    const { root } = validator;
    validator.allowWorkFor(text.length);
    const args = parsed.hasNull
      ? (dropNulls(validator, root, parsed.args) as Arguments)
      : parsed.args;
    if (validator.accepts(root, args)) {
      const duplicate = validator.uniqueLists.size > 0 && findDuplicate(validator, root, args);
      return duplicate ? { faults: [duplicate] } : { args };
    }

    const decoded = mayDecode ? withNestedDecoded(validator, args) : undefined;
    if (decoded !== undefined) return this.#check(decoded, false);
    const errors = validator.errors(args, { firstOnly: text.length > FULL_REPORT_LENGTH });
    return { faults: toFaults(errors, root) };
  }

  /** Scalars only: a constant list or object in the source may have been changed since. */
  #fillDefaults(args: Arguments, isWanted: (key: string) => boolean): void {
    for (const [key, schema] of Object.entries(this.schema.parameters.properties ?? {})) {
      const value = typeof schema === "object" ? schema.default : undefined;
      const isScalar = value !== undefined && !(value instanceof Object);
      if (isScalar && !Object.hasOwn(args, key) && isWanted(key)) args[key] = value;
    }
  }

  /** Whether an argument is a field of a destructured class, whose own default comes first. */
  #isOfClass(key: string): boolean {
    return (this.schema.bindings ?? []).some(
      (binding) => "dto" in binding && binding.dto !== undefined && binding.fields.includes(key),
    );
  }

  #build(given: Arguments, withDefaults: boolean): Read | Promise<Read> {
    const { root } = this.#validator;
    const json =
      this.#earlyDates.size > 0
        ? (new Converter(this.#validator, this.#earlyDates, []).convert(root, given) as Arguments)
        : given;
    const converter = new Converter(this.#validator, this.#conversions, this.dtos);
    const fromInstances: Arguments = {};
    const wholes = this.schema.bindings?.map((binding) => {
      if (binding.kind !== "destructured" || binding.dto === undefined) return undefined;
      const properties = Object.fromEntries(
        binding.fields.map((key) => [key, root.properties![key]!]),
      );
      const dto = this.dtos[binding.dto]!;
      // A type such as Partial<Dto> is built as a plain object, which would also keep the other parameters' arguments.
      const own = Object.fromEntries(
        Object.entries(json).filter(([key]) => !dto.borrowed || binding.fields.includes(key)),
      );
      const instance = converter.buildDto({ properties }, own, binding.dto) as
        Arguments | undefined;
      for (const key of binding.fields) {
        const value = instance?.[converter.propertyOf(dto, key)];
        if (value !== undefined) fromInstances[key] = value;
        delete json[key];
      }
      return instance;
    });
    const built = {
      args: Object.assign(converter.convert(root, json) as Arguments, fromInstances),
      wholes,
    };
    if (withDefaults) this.#fillDefaults(built.args, (key) => this.#isOfClass(key));

    const { faults, cause, instances } = converter;
    if (faults.length > 0) return { faults, cause };
    if (instances.length === 0) return built;
    return Promise.all(
      instances.map(({ dto, instance, path }) => dto.validate(instance, path)),
    ).then((found) => (found.some((each) => each.length > 0) ? { faults: found.flat() } : built));
  }
}
