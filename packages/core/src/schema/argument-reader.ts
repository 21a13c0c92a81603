import { Converter } from "./convert";
import { withNestedDecoded } from "./decode-nested";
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

  constructor(
    private readonly schema: ReadableSchema,
    private readonly dtos: readonly Dto[],
  ) {
    this.#validator = new Validator(schema.accepted ?? schema.parameters, (root) => {
      for (const [pointer, conversion] of Object.entries(schema.conversions ?? {})) {
        this.#conversions.set(nodeAt(root, pointer), conversion);
      }
    });
  }

  /** `wholes` holds, by position, the instances of destructured class parameters. */
  read(text: string, { withDefaults }: { withDefaults: boolean }): Read | Promise<Read> {
    let checked: Read;
    try {
      checked = this.#check(text, true);
    } catch (error) {
      // The library spreads its errors into a call, which overflows near 100,000 of them.
      if (error instanceof RangeError)
        return refusal("are too large or too intricate to check; send less at a time");
      throw error;
    }
    if ("faults" in checked) return checked;
    if (withDefaults) this.#fillDefaults(checked.args);
    return this.#conversions.size + this.dtos.length > 0 ? this.#build(checked.args) : checked;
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
    return {
      faults: toFaults(
        validator.errors(args, { firstOnly: text.length > FULL_REPORT_LENGTH }),
        root,
      ),
    };
  }

  /** Scalars only: a constant list or object in the source may have been changed since. */
  #fillDefaults(args: Arguments): void {
    const ofClasses = this.schema.bindings?.flatMap((binding) =>
      "dto" in binding && binding.dto !== undefined ? binding.fields : [],
    );
    for (const [key, schema] of Object.entries(this.schema.parameters.properties ?? {})) {
      const value = typeof schema === "object" ? schema.default : undefined;
      const isScalar = value !== undefined && !(value instanceof Object);
      if (isScalar && !Object.hasOwn(args, key) && !ofClasses?.includes(key)) args[key] = value;
    }
  }

  #build(json: Arguments): Read | Promise<Read> {
    const { root } = this.#validator;
    const converter = new Converter(this.#validator, this.#conversions, this.dtos);
    const fromInstances: Arguments = {};
    const wholes = this.schema.bindings?.map((binding) => {
      if (binding.kind !== "destructured" || binding.dto === undefined) return undefined;
      const properties = Object.fromEntries(
        binding.fields.map((key) => [key, root.properties![key]!]),
      );
      const instance = converter.buildDto({ properties }, { ...json }, binding.dto) as
        Arguments | undefined;
      for (const key of binding.fields) {
        fromInstances[key] = instance?.[this.dtos[binding.dto]!.propertyOf(key)];
        delete json[key];
      }
      return instance;
    });
    const built = {
      args: Object.assign(converter.convert(root, json) as Arguments, fromInstances),
      wholes,
    };

    const { faults, cause, instances } = converter;
    if (faults.length > 0) return { faults, cause };
    if (instances.length === 0) return built;
    return Promise.all(
      instances.map(({ dto, instance, path }) => dto.validate(instance, path)),
    ).then((found) => (found.some((each) => each.length > 0) ? { faults: found.flat() } : built));
  }
}
