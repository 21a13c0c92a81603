import type { ArgumentFault } from "../errors";
import type { Dto } from "./dto";
import { formatPath } from "./faults";
import {
  isPlainObject,
  isRecord,
  type JsonSchema,
  memberSchema,
  type Subschema,
} from "./json-schema";
import { mapMembers } from "./members";
import type { Arguments } from "./parse-arguments";
import type { Conversion } from "./signature";
import { toJson } from "./to-json";
import type { Validator } from "./validator";

/** "DateText" leaves a date as text, in the one form that `new Date` reads by the standard. */
export type Step = Conversion | "DateText";

// A builder leaves a value alone if a @Transform has already made it into something else.
const BUILDERS: Record<Exclude<Step, number>, (json: unknown) => unknown> = {
  DateText: (json) => (typeof json === "string" ? standardDate(json) : json),
  Date(json) {
    if (typeof json !== "string") return json;
    const date = new Date(standardDate(json));
    if (Number.isNaN(date.getTime())) throw new RangeError("Invalid date");
    return date;
  },
  bigint: (json) => (typeof json === "string" || typeof json === "number" ? BigInt(json) : json),
  URL: (json) => (typeof json === "string" ? new URL(json) : json),
  Set: (json) => (Array.isArray(json) ? new Set(json) : json),
  Map: (json) => (isPlain(json) ? new Map(Object.entries(json)) : json),
};

/** Builds the dates, sets and instances in one call's arguments, once they have passed the schema. */
export class Converter {
  readonly faults: ArgumentFault[] = [];
  /** What a transform or constructor threw, for the app alone. */
  cause: unknown;
  /** The instances that have rules to check. */
  readonly instances: { dto: Dto; instance: object; path: PropertyKey[] }[] = [];
  readonly #path: PropertyKey[] = [];

  constructor(
    private readonly validator: Validator,
    private readonly conversions: ReadonlyMap<Subschema | undefined, Step>,
    private readonly dtos: readonly Dto[],
  ) {}

  /** @param transformed Whether class-transformer has been at the value, so that it may not be JSON. */
  convert(node: Subschema, value: unknown, transformed = false): unknown {
    if (typeof node === "boolean" || value === undefined || value === null) return value;
    const conversion = this.conversions.get(node);
    if (typeof conversion === "number") return this.buildDto(node, value, conversion, transformed);

    const built = this.#convertInside(
      node,
      conversion ? toCollectionJson(value, conversion) : value,
      transformed,
    );
    try {
      return conversion ? BUILDERS[conversion](built) : built;
    } catch {
      return this.#fail(`is not a valid ${conversion}`);
    }
  }

  buildDto(node: JsonSchema, value: unknown, index: number, transformed = false): unknown {
    const dto = this.dtos[index]!;
    if (!isRecord(value)) return value;
    if (dto.borrowed) return this.#buildBorrower(node, value, dto, transformed);
    const instance = this.#fill(node, value, dto, Object.keys(node.properties ?? {}), transformed);
    if (!instance) return undefined;
    for (const key of dto.undefaulted)
      if (!Object.hasOwn(value, key)) Reflect.deleteProperty(instance, dto.propertyOf(key));
    // A declared field is an own key even if unsent, and `Object.assign` would copy its undefined.
    for (const key of Object.keys(instance))
      if (instance[key] === undefined) Reflect.deleteProperty(instance, key);
    if (dto.hasRules) this.instances.push({ dto, instance, path: [...this.#path] });
    return instance;
  }

  /** The property that a JSON key fills, in what `buildDto` makes for `dto`. */
  propertyOf(dto: Dto, key: string): string {
    const lender = this.#lendersFrom(dto).find(({ borrowed }) => borrowed?.keys.includes(key));
    return (lender ?? dto).propertyOf(key);
  }

  #lendersFrom(dto: Dto): Dto[] {
    const next = dto.borrowed?.next;
    return next === undefined ? [dto] : [dto, ...this.#lendersFrom(this.dtos[next]!)];
  }

  /** A plain object whose fields go through the transforms and rules of the classes they are from. */
  #buildBorrower(node: JsonSchema, value: Arguments, first: Dto, transformed: boolean): unknown {
    const lenders = this.#lendersFrom(first);
    const others = { ...value };
    const borrowed: Arguments = {};
    for (const dto of lenders) {
      const { keys } = dto.borrowed!;
      const instance = this.#fill(node, value, dto, keys, transformed);
      if (!instance) return undefined;
      for (const key of keys) {
        const property = dto.propertyOf(key);
        if (instance[property] !== undefined) borrowed[property] = instance[property];
        delete others[key];
        delete others[property];
      }
    }
    const plain = { ...borrowed, ...(this.#convertInside(node, others, transformed) as Arguments) };
    for (const dto of lenders.filter(({ hasRules }) => hasRules)) {
      // A rule may read the object's other fields, or call its class's methods.
      const instance = Object.setPrototypeOf({ ...plain }, dto.Class.prototype as object) as object;
      this.instances.push({ dto, instance, path: [...this.#path] });
    }
    return plain;
  }

  /** An instance of `dto` with the values of `keys`. Undefined if it could not be made. */
  #fill(
    node: JsonSchema,
    value: Arguments,
    dto: Dto,
    keys: readonly string[],
    transformed: boolean,
  ): Arguments | undefined {
    // The value is an instance already if a @Type on the enclosing class has built and transformed it.
    const isBuilt: boolean = value instanceof dto.Class;
    let instance = value;
    const read: string[] = [];
    try {
      if (!isBuilt) instance = dto.instantiate(value, read);
    } catch (thrown) {
      this.cause ??= thrown;
      return this.#fail("could not be read; check the form of its value", read.slice(-1));
    }

    for (const key of keys) {
      const property = dto.propertyOf(key);
      // An @Exclude that the compiler could not see would drop the value without a word.
      if (!isBuilt && dto.isTransformed(key) && Object.hasOwn(value, key) && !read.includes(key))
        this.#fail("cannot be set", [key]);
      const isSet = isBuilt || dto.isTransformed(key);
      const given = isSet ? instance[property] : Object.hasOwn(value, key) ? value[key] : undefined;
      if (given !== undefined)
        instance[property] = this.#member(
          memberSchema(node, key)!,
          given,
          key,
          transformed || isSet,
        );
    }
    return instance;
  }

  #convertInside(node: JsonSchema, value: unknown, transformed: boolean): unknown {
    const next = this.validator.target(node) ?? this.#branchOf(node, value, transformed);
    if (next !== undefined) return this.convert(next, value, transformed);
    if (!Array.isArray(value) && !isPlain(value)) return value;
    return mapMembers(node, value, (schema, member, key) =>
      this.#member(schema, member, key, transformed),
    );
  }

  #branchOf(node: JsonSchema, value: unknown, transformed: boolean): Subschema | undefined {
    if (!this.validator.isUnion(node)) return undefined;
    const json: unknown = transformed ? JSON.parse(toJson(value)) : value;
    const branches = this.validator.candidates(node, json);
    if (branches.length === 1) return branches[0];
    // The rules of a built instance have to run even if its transforms took it outside the schema.
    const own = transformed ? branches.find((branch) => this.#isClassOf(branch, value)) : undefined;
    return own ?? branches.find((branch) => this.validator.accepts(branch, json));
  }

  #isClassOf(branch: Subschema, value: unknown): boolean {
    const conversion = this.conversions.get(
      typeof branch === "object" ? (this.validator.target(branch) ?? branch) : branch,
    );
    return (
      typeof conversion === "number" &&
      (value as object).constructor === this.dtos[conversion]!.Class
    );
  }

  #member(schema: Subschema, value: unknown, key: PropertyKey, transformed: boolean): unknown {
    this.#path.push(key);
    const built = this.convert(schema, value, transformed);
    this.#path.pop();
    return built;
  }

  #fail(message: string, below: readonly string[] = []): undefined {
    this.faults.push({ path: formatPath([...this.#path, ...below]), message });
  }
}

/** The schema also takes a space or a lower-case letter, which `new Date` would guess at. */
function standardDate(text: string): string {
  return text.replace(
    /^(\d{4}-\d\d-\d\d)[t\s](\d\d:\S+)$/i,
    (_all, day: string, time: string) => `${day}T${time.toUpperCase()}`,
  );
}

function isPlain(value: unknown): value is Arguments {
  return isRecord(value) && isPlainObject(value);
}

/** A collection that class-transformer made may still hold members that are not converted. */
function toCollectionJson(value: unknown, conversion: Step): unknown {
  if (conversion === "Set" && value instanceof Set) return [...value];
  return conversion === "Map" && value instanceof Map ? Object.fromEntries(value) : value;
}
