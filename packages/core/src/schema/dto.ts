import type { ArgumentFault } from "../errors";
import { formatPath } from "./faults";
import { loadClassTransformer, loadClassValidator } from "./peers";
import type { Arguments } from "./parse-arguments";
import type { Constructor, DtoClass } from "./signature";

/** A class that a tool takes, with the means to build and check its instances. */
export class Dto {
  readonly #rules: Constructor | undefined;
  readonly #transformer: ReturnType<typeof loadClassTransformer> | undefined;

  constructor(
    readonly Class: Constructor,
    private readonly described: DtoClass,
  ) {
    this.#rules = collectRules(Class);
    this.#transformer = described.transformed && loadClassTransformer();
  }

  get hasRules(): boolean {
    return this.#rules !== undefined;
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
   * An instance that has its defaults, and the results of its `@Transform`s.
   * @param read Gains each key as it is read. A throw is about the last one.
   */
  instantiate(json: Arguments, read: string[]): Arguments {
    const transformer = this.#transformer;
    if (!transformer) return new this.Class() as Arguments;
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
    return transformer.plainToInstance(this.Class, source, {
      exposeDefaultValues: true,
    }) as Arguments;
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
}

const standIns = new WeakMap<Constructor, Constructor | undefined>();

/**
 * A stand-in class that holds the rules of `Class` and of its ancestors. Left to itself,
 * class-validator drops all of a parent's rules for a property once the child adds one.
 */
function collectRules(Class: Constructor): Constructor | undefined {
  // No storage means that nothing has loaded class-validator, so nothing has rules.
  if (!("classValidatorMetadataStorage" in globalThis)) return undefined;
  if (standIns.has(Class)) return standIns.get(Class);
  const storage = loadClassValidator().getMetadataStorage();

  const rules: ReturnType<typeof storage.getTargetValidationMetadatas> = [];
  for (let level = Class; level.prototype; level = Reflect.getPrototypeOf(level) as Constructor) {
    const own = storage
      .getTargetValidationMetadatas(level, "", false, false)
      .filter(({ target, type }) => target === level && type !== "nestedValidation");
    const isReplaced = (rule: (typeof rules)[number]): boolean =>
      rules.some(
        (nearer) =>
          nearer.propertyName === rule.propertyName &&
          nearer.each === rule.each &&
          (nearer.name ?? nearer.constraintCls) === (rule.name ?? rule.constraintCls),
      );
    rules.push(...own.filter((rule) => !isReplaced(rule)));
  }

  const target =
    rules.length > 0 ? (Object.setPrototypeOf(class {}, Class) as Constructor) : undefined;
  if (target) {
    Object.defineProperty(target, "name", { value: Class.name });
    for (const rule of rules) storage.addValidationMetadata(Object.assign({}, rule, { target }));
  }
  standIns.set(Class, target);
  return target;
}
