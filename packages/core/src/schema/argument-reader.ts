import { Converter } from "./convert";
import { dropNulls } from "./drop-nulls";
import type { Dto } from "./dto";
import { toFaults } from "./faults";
import { nodeAt, type Subschema } from "./json-schema";
import { type Arguments, parseArguments, type Refusal, refusal } from "./parse-arguments";
import type { Conversion, Signature } from "./signature";
import { Validator } from "./validator";

// Past this size the model is told the first faults only; listing them all would take long.
const FULL_REPORT_LENGTH = 20_000;

export type ReadableSchema = Pick<Signature, "parameters" | "accepted" | "conversions"> &
  Partial<Pick<Signature, "bindings">>;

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
  read(text: string): Read | Promise<Read> {
    const parsed = parseArguments(text);
    if ("faults" in parsed) return parsed;
    const checked = this.#check(parsed.args, parsed.hasNull, text.length > FULL_REPORT_LENGTH);
    const needsBuilding = this.#conversions.size + this.dtos.length > 0;
    return "faults" in checked || !needsBuilding ? checked : this.#build(checked.args);
  }

  #check(json: Arguments, hasNull: boolean, firstOnly: boolean): Read {
    const validator = this.#validator;
    try {
      const args = hasNull ? (dropNulls(validator, validator.root, json) as Arguments) : json;
      if (validator.accepts(validator.root, args)) return { args };
      return { faults: toFaults(validator.errors(args, { firstOnly }), validator.root) };
    } catch (error) {
      // The library spreads its errors into a call, which overflows near 100,000 of them.
      if (error instanceof RangeError) return refusal("have too many faults to list");
      throw error;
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
