import type { ArgumentFault } from "../errors";
import { convert } from "./convert";
import { dropNulls } from "./drop-nulls";
import { toFaults } from "./faults";
import { type JsonSchema, nodeAt, type Subschema } from "./json-schema";
import { type Arguments, parseArguments, type Refusal, refusal } from "./parse-arguments";
import type { Conversion, Signature } from "./signature";
import { Validator } from "./validator";

// Past this size the model is told the first faults only; listing them all would take long.
const FULL_REPORT_LENGTH = 20_000;

/** Turns a call's JSON text into checked values, or says what is wrong with it. */
export class ArgumentReader {
  readonly #validator: Validator;
  readonly #conversions = new Map<Subschema | undefined, Conversion>();

  constructor(parameters: JsonSchema, conversions: Signature["conversions"] = {}) {
    this.#validator = new Validator(parameters, (root) => {
      for (const [pointer, conversion] of Object.entries(conversions)) {
        this.#conversions.set(nodeAt(root, pointer), conversion);
      }
    });
  }

  read(text: string): { args: Arguments } | Refusal {
    const parsed = parseArguments(text);
    if ("faults" in parsed) return parsed;
    try {
      return this.#check(parsed.args, parsed.hasNull, text.length > FULL_REPORT_LENGTH);
    } catch (error) {
      // The library spreads its errors into a call, which overflows near 100,000 of them.
      if (error instanceof RangeError) return refusal("have too many faults to list");
      throw error;
    }
  }

  #check(json: Arguments, hasNull: boolean, firstOnly: boolean): { args: Arguments } | Refusal {
    const validator = this.#validator;
    const args = hasNull ? (dropNulls(validator, validator.root, json) as Arguments) : json;
    if (!validator.accepts(validator.root, args)) {
      return { faults: toFaults(validator.errors(args, { firstOnly }), validator.root) };
    }
    if (this.#conversions.size === 0) return { args };
    const faults: ArgumentFault[] = [];
    const converted = convert(validator, this.#conversions, args, faults) as Arguments;
    return faults.length > 0 ? { faults } : { args: converted };
  }
}
