import type { MetadataStorage, ValidationError } from "class-validator";
import type { ArgumentFault } from "../errors";
import { formatPath } from "./faults";
import { loadClassTransformer, loadClassValidator } from "./peers";
import type { Arguments } from "./parse-arguments";
import type { Borrowing, Constructor, DtoClass } from "./signature";
import { transformerMetadataFor } from "./transformer-metadata";

/** A class that a tool takes, with the means to build and check its instances. */
export class Dto {
  readonly borrowed: Borrowing | undefined;
  readonly undefaulted: readonly string[];
  readonly hasRules: boolean;
  readonly hasTransforms: boolean;
  /** Stand-ins for the class, each with rules that run once those of the last have passed. */
  readonly #stages: readonly Constructor[];
  readonly #transformer: ReturnType<typeof loadClassTransformer> | undefined;

  constructor(
    readonly Class: Constructor,
    private readonly described: DtoClass,
  ) {
    const { borrowed, undefaulted = [], transformed } = described;
    this.borrowed = borrowed;
    this.undefaulted = undefaulted;
    this.#stages = borrowed ? this.#borrowRules(borrowed) : ownRules(Class);
    this.hasRules = this.#stages.length > 0;
    this.hasTransforms = transformed !== undefined;
    this.#transformer = transformed && loadClassTransformer();
    // The class's decorators may have come from another copy of class-transformer.
    if (transformed) transformerMetadataFor(Class);
  }

  /** The property that a JSON key fills. */
  propertyOf(key: string): string {
    const { renamed = {} } = this.described;
    return Object.hasOwn(renamed, key) ? renamed[key]! : key;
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
    let errors: ValidationError[] = [];
    for (const stage of this.#stages)
      if (errors.length === 0) errors = await validateAs(stage, instance);
    const renames = Object.entries(this.described.renamed ?? {});
    return errors.flatMap(({ property, constraints = {} }) => {
      const key = renames.find(([, name]) => name === property)?.[0] ?? property;
      return Object.entries(constraints).map(([rule, message]) => ({
        path: formatPath([...path, key]),
        message: message || `does not pass the rule ${rule}`,
      }));
    });
  }

  #borrowRules({ keys, loosened }: Borrowing): Constructor[] {
    const properties = keys.map((key) => this.propertyOf(key));
    const rules = rulesOf(this.Class).filter((rule) => properties.includes(rule.propertyName));
    const stages = stagesOf(rules, this.Class);
    for (const stage of stages) {
      const ifSent = loadClassValidator().ValidateIf((_object, value) => value !== undefined);
      for (const key of loosened) ifSent(stage.prototype as object, this.propertyOf(key));
    }
    return stages;
  }
}

function validateAs(standIn: Constructor, instance: object): Promise<ValidationError[]> {
  // class-validator picks its rules by this property, before it first awaits.
  Reflect.defineProperty(instance, "constructor", { value: standIn, configurable: true });
  try {
    return loadClassValidator().validate(instance, { forbidUnknownValues: false });
  } finally {
    Reflect.deleteProperty(instance, "constructor");
  }
}

type Rule = ReturnType<MetadataStorage["getTargetValidationMetadatas"]>[number];

const standIns = new WeakMap<Constructor, Constructor[]>();

function ownRules(Class: Constructor): Constructor[] {
  if (!standIns.has(Class)) standIns.set(Class, stagesOf(rulesOf(Class), Class));
  return standIns.get(Class)!;
}

/**
 * The rules of `Class` and of its ancestors. Left to itself, class-validator drops all of a
 * parent's rules for a property once the child adds one.
 */
function rulesOf(Class: Constructor): Rule[] {
  // class-validator keeps all rules in this global, so if it is missing, no class has any rules.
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

/** class-validator tries every rule, so a pattern is kept from a text that is too long by a stage before it. */
function stagesOf(rules: readonly Rule[], Class: Constructor): Constructor[] {
  if (rules.length === 0) return [];
  const patterned = rules.filter(({ name }) => name === "matches").map((rule) => rule.propertyName);
  const lengths = rules.filter(
    ({ name, propertyName }) =>
      (name === "maxLength" || name === "isLength") && patterned.includes(propertyName),
  );
  const conditions = rules.filter(({ type }) => type === "conditionalValidation");
  const stages = lengths.length > 0 ? [[...conditions, ...lengths], rules] : [rules];
  return stages.map((stage) => standInWith(stage, Class));
}

/** A class that is named like `Class` and has just these rules. */
function standInWith(rules: readonly Rule[], Class: Constructor): Constructor {
  const target = Object.setPrototypeOf(class {}, Class) as Constructor;
  Object.defineProperty(target, "name", { value: Class.name });
  const storage = loadClassValidator().getMetadataStorage();
  for (const rule of rules) storage.addValidationMetadata(Object.assign({}, rule, { target }));
  return target;
}
