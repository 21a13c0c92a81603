import type { TransformationType } from "class-transformer";
import { type MetadataStorage, transformerMetadataFor } from "./transformer-metadata";

const TO_PLAIN = 1 as TransformationType.CLASS_TO_PLAIN;

type Fields = Record<string, unknown>;

const views = new WeakMap<Function, ClassView | undefined>();

/**
 * What `instanceToPlain` does with one level of a class. Calling that on the value instead would
 * run every function that it holds, never end on a cycle, and take apart what has a `toJSON`.
 */
export class ClassView {
  /** Undefined for a class that class-transformer's decorators say nothing of. */
  static of(Class: unknown): ClassView | undefined {
    if (typeof Class !== "function") return undefined;
    if (!views.has(Class)) {
      const storage = transformerMetadataFor(Class);
      views.set(Class, storage && new ClassView(Class, storage));
    }
    return views.get(Class);
  }

  /** The properties that `@Expose` names, which need not be own ones. */
  readonly exposed: readonly string[];
  readonly #excluded: ReadonlySet<string>;
  readonly #showsAll: boolean;
  readonly #keys = new Map<string, string>();

  private constructor(
    private readonly Class: Function,
    private readonly storage: MetadataStorage,
  ) {
    this.exposed = storage.getExposedProperties(Class, TO_PLAIN);
    this.#showsAll = storage.getStrategy(Class) !== "excludeAll";
    const excluded = new Set(storage.getExcludedProperties(Class, TO_PLAIN));
    for (const { propertyName } of storage.getExposedMetadatas(Class)) {
      const { name, groups } = storage.findExposeMetadata(Class, propertyName!).options;
      if (groups?.length) excluded.add(propertyName!);
      if (name) this.#keys.set(propertyName!, name);
    }
    this.#excluded = excluded;
  }

  shows(property: string): boolean {
    return !this.#excluded.has(property) && (this.#showsAll || this.exposed.includes(property));
  }

  /** The key that a property is sent under. */
  keyOf(property: string): string {
    return this.#keys.get(property) ?? property;
  }

  /** The property behind a key of what `toJSON` gave, which may have been renamed already. */
  propertyOf(key: string): string {
    for (const [property, renamed] of this.#keys) if (renamed === key) return property;
    return key;
  }

  /** The property's value after its `@Transform`s. Undefined if it has none. */
  transform(object: Fields, key: string): { readonly value: unknown } | undefined {
    const transforms = this.storage
      .findTransformMetadatas(this.Class, key, TO_PLAIN)
      .filter(({ options }) => !options?.groups?.length);
    if (transforms.length === 0) return undefined;
    let value = object[key];
    for (const { transformFn } of transforms)
      value = transformFn({ value, key, obj: object, type: TO_PLAIN, options: {} });
    return { value };
  }

  /** Gives the class that `@Type` names for each object in a property. Undefined if it has none. */
  typeOf(object: Fields, property: string): ((member: Fields) => unknown) | undefined {
    const metadata = this.storage.findTypeMetadata(this.Class, property);
    if (!metadata) return undefined;
    const named: unknown =
      metadata.typeFunction?.({ newObject: {}, object, property }) ?? metadata.reflectedType;
    const { discriminator } = metadata.options ?? {};
    return (member) =>
      discriminator?.subTypes.find(({ name }) => name === member[discriminator.property])?.value ??
      named;
  }
}
