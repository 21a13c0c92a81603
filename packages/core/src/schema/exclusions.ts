import { loadClassTransformer } from "./peers";

let transformer: ReturnType<typeof loadClassTransformer> | null | undefined;
const verdicts = new WeakMap<object, Map<string, boolean>>();
// Instances used as dictionaries must not grow the cache without end.
const MAX_VERDICTS = 1000;

/** `fields` without those that class-transformer's `@Exclude` hides on instances of `prototype`. */
export function withoutExcluded(
  prototype: object,
  fields: Record<string, unknown>,
): Record<string, unknown> {
  if (transformer === undefined) {
    try {
      transformer = loadClassTransformer();
    } catch {
      // Not installed, so no class can have its decorators.
      transformer = null;
    }
  }
  if (!transformer) return fields;
  const entries = Object.entries(fields);
  const shown = entries.filter(([key]) => isShown(prototype, key));
  return shown.length === entries.length ? fields : Object.fromEntries(shown);
}

/**
 * Asks class-transformer whether it would read a key. Letting it convert the real value would
 * call any function that the value holds.
 */
function isShown(prototype: object, key: string): boolean {
  let known = verdicts.get(prototype);
  if (!known) verdicts.set(prototype, (known = new Map<string, boolean>()));
  let wasRead = known.get(key);
  if (wasRead !== undefined) return wasRead;

  wasRead = false;
  const stop = (): never => {
    wasRead = true;
    throw new Error("read");
  };
  const probe = Object.create(null, {
    constructor: { value: prototype.constructor },
    [key]: { enumerable: true, get: stop },
  }) as object;
  try {
    transformer!.instanceToPlain(probe);
  } catch {
    // Either the probe's own stop, or a transform of another key, which had no value.
  }
  if (known.size < MAX_VERDICTS) known.set(key, wasRead);
  return wasRead;
}
