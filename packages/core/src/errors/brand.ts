// A library can bring a second installed copy of Toolscope, whose classes are not ours.

const BRAND = Symbol.for("toolscope:class");

/** Makes `instanceof` true of the instances of the same class in any other copy, too. */
export function brand(classes: Record<string, Function>): void {
  for (const [name, Class] of Object.entries(classes)) {
    Object.defineProperty(Class.prototype, BRAND, { value: name });
    Object.defineProperty(Class, Symbol.hasInstance, { value: hasInstance });
  }
}

function hasInstance(this: { prototype: object }, value: unknown): boolean {
  if (typeof value !== "object" || value === null || !(BRAND in value)) return false;
  const own = brandOf(this.prototype);
  for (let level = Reflect.getPrototypeOf(value); level; level = Reflect.getPrototypeOf(level))
    if (level === this.prototype || (own && brandOf(level) === own)) return true;
  return false;
}

/** Undefined for an app's own subclass, which only inherits a brand. */
function brandOf(prototype: object): unknown {
  return Object.hasOwn(prototype, BRAND) ? Reflect.get(prototype, BRAND) : undefined;
}
