import type { MetadataStorage } from "class-validator";
import type { ArgumentFault } from "../errors";
import { formatPath } from "./faults";
import { loadClassTransformer, loadClassValidator } from "./peers";
import type { Arguments } from "./parse-arguments";
import type { Borrowing, Constructor, DtoClass } from "./signature";
import { transformerMetadataFor } from "./transformer-metadata";

/** A class that a tool takes, with the means to build and check its instances. */
export class Dto {
  readonly #rules: Constructor | undefined;
  readonly #transformer: ReturnType<typeof loadClassTransformer> | undefined;

  constructor(
    readonly Class: Constructor,
    private readonly described: DtoClass,
  ) {
    const { borrowed, transformed } = described;
    this.#rules = borrowed ? this.#borrowRules(borrowed) : ownRules(Class);
    this.#transformer = transformed && loadClassTransformer();
    // The class's decorators may have come from another copy of class-transformer.
    if (transformed) transformerMetadataFor(Class);
  }

  get borrowed(): Borrowing | undefined {
    return this.described.borrowed;
  }

  get hasRules(): boolean {
    return this.#rules !== undefined;
  }

  /** The property that a JSON key fills. */
  propertyOf(key: string): string {
    const { renamed = {} } = this.described;
    return Object.hasOwn(renamed, key) ? renamed[key]! : key;
  }

  get hasTransforms(): boolean {
    return this.#transformer !== undefined;
  }

  isTransformed(key: string): boolean {
    return this.described.transformed?.includes(key) ?? false;
  }

  /**
   * An instance that has the results of its `@Transform`s and, unless it is borrowed, its defaults.
   * @param read Gains each key as it is read. A throw is about the last one.
   */
  instantiate(json: Arguments, read: string[]): Arguments {
    const transformer = this.#transformer;
    const blank = this.borrowed && (Object.create(this.Class.prototype as object) as Arguments);
    if (!transformer) return blank ?? (new this.Class() as Arguments);
    // class-transformer mangles some values, such as a Record with the key "constructor", so it
    // walks only the keys that need it. A transform can still read the others from `obj`.
    const source = {};
    for (const [key, value] of Object.entries(json)) {
      const enumerable = this.isTransformed(key);
      const get = (): unknown => {
        if (enumerable) read.push(key);
        return value;
      };
      Object.defineProperty(source, key, { get, enumerable });
    }
    const options = { exposeDefaultValues: true };
    return blank
      ? transformer.plainToClassFromExist(blank, source, options)
      : (transformer.plainToInstance(this.Class, source, options) as Arguments);
  }

  /** Runs the class-validator rules of this one instance; those of its members run in their turn. */
  async validate(instance: object, path: readonly PropertyKey[]): Promise<ArgumentFault[]> {
    // class-validator picks its rules by this property, before it first awaits.
    Reflect.defineProperty(instance, "constructor", { value: this.#rules, configurable: true });
    let pending;
    try {
      pending = loadClassValidator().validate(instance, { forbidUnknownValues: false });
    } finally {
      Reflect.deleteProperty(instance, "constructor");
    }
    const renames = Object.entries(this.described.renamed ?? {});
    return (await pending).flatMap(({ property, constraints = {} }) => {
      const key = renames.find(([, name]) => name === property)?.[0] ?? property;
      return Object.values(constraints).map((message) => ({
        path: formatPath([...path, key]),
        message,
      }));
    });
  }

  #borrowRules({ keys, loosened }: Borrowing): Constructor | undefined {
    const properties = keys.map((key) => this.propertyOf(key));
    const rules = rulesOf(this.Class).filter((rule) => properties.includes(rule.propertyName));
    const standIn = standInWith(rules, this.Class);
    if (!standIn) return undefined;
    const ifSent = loadClassValidator().ValidateIf((_object, value) => value !== undefined);
    for (const key of loosened) ifSent(standIn.prototype as object, this.propertyOf(key));
    return standIn;
  }
}

type Rule = ReturnType<MetadataStorage["getTargetValidationMetadatas"]>[number];

const standIns = new WeakMap<Constructor, Constructor | undefined>();

function ownRules(Class: Constructor): Constructor | undefined {
  if (!standIns.has(Class)) standIns.set(Class, standInWith(rulesOf(Class), Class));
  return standIns.get(Class);
}

/**
 * The rules of `Class` and of its ancestors. Left to itself, class-validator drops all of a
 * parent's rules for a property once the child adds one.
 */
function rulesOf(Class: Constructor): Rule[] {
  // Every copy of class-validator keeps its rules there, so with no storage nothing has any.
  if (!("classValidatorMetadataStorage" in globalThis)) return [];
  const storage = loadClassValidator().getMetadataStorage();

  const rules: Rule[] = [];
  for (let level = Class; level.prototype; level = Reflect.getPrototypeOf(level) as Constructor) {
    const own = storage
      .getTargetValidationMetadatas(level, "", false, false)
      .filter(({ target, type }) => target === level && type !== "nestedValidation");
    const isReplaced = (rule: Rule): boolean =>
      rules.some(
        (nearer) =>
          nearer.propertyName === rule.propertyName &&
          nearer.each === rule.each &&
          (nearer.name ?? nearer.constraintCls) === (rule.name ?? rule.constraintCls),
      );
    rules.push(...own.filter((rule) => !isReplaced(rule)));
  }
  return rules;
}

/** A class that is named like `Class` and has just these rules. Undefined if there are none. */
function standInWith(rules: readonly Rule[], Class: Constructor): Constructor | undefined {
  if (rules.length === 0) return undefined;
  const target = Object.setPrototypeOf(class {}, Class) as Constructor;
  Object.defineProperty(target, "name", { value: Class.name });
  const storage = loadClassValidator().getMetadataStorage();
  for (const rule of rules) storage.addValidationMetadata(Object.assign({}, rule, { target }));
  return target;
}
