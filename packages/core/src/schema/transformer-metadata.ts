// class-transformer keeps what its decorators say in a module's variable, so each copy of it, in a
// bundle or in node_modules, knows only its own classes. This finds the copies and joins them.
import type { MetadataStorage } from "class-transformer/types/MetadataStorage";
import { hasHiddenTransformer } from "./hidden-copy";
import { loadClassTransformer } from "./peers";

export type { MetadataStorage };

interface StorageModule {
  readonly defaultMetadataStorage?: MetadataStorage;
}

/** Where the compiler's bundler plugins list the storage of each copy that they bundle. */
const BUNDLED = Symbol.for("toolscope:class-transformer");
/** The static method that a stamp adds to a class with class-transformer's decorators. */
const DECORATED_STAMP = "toolscope:decorated";
const STORAGE_FILE = /[\\/]class-transformer[\\/]cjs[\\/]storage\.js$/;
const TABLES = ["_typeMetadatas", "_transformMetadatas", "_exposeMetadatas", "_excludeMetadatas"];

/** By class, and then by property. */
type Table = Map<unknown, Map<string | undefined, unknown>>;

let own: MetadataStorage | null | undefined;

/**
 * A storage with all that any copy knows, or undefined if no decorator applies to `Class`. The copy
 * that `loadClassTransformer` gives knows it too. Throws if the class's decorators are out of reach.
 */
export function transformerMetadataFor(Class: Function): MetadataStorage | undefined {
  if (own === undefined) own = ownStorage() ?? null;
  const bundled = (globalThis as { [BUNDLED]?: Set<MetadataStorage> })[BUNDLED] ?? [];
  const [main, ...others] = new Set([...(own ? [own] : []), ...bundled, ...installedStorages()]);
  for (const other of others) merge(main!, other);

  let isDecorated = false;
  for (let level: object | null = Class; level; level = Reflect.getPrototypeOf(level)) {
    const isKnown = main !== undefined && tablesOf(main).some((table) => table.has(level));
    if (!isKnown && Object.hasOwn(level, DECORATED_STAMP)) throw outOfReach(Class);
    isDecorated ||= isKnown;
  }
  if (!isDecorated && hasHiddenTransformer()) throw outOfReach(Class);
  return isDecorated ? main : undefined;
}

function outOfReach({ name }: Function): Error {
  return new Error(
    `The class ${name} may have decorators from a copy of class-transformer that Toolscope cannot reach. Bundle with Toolscope's plugin, or leave class-transformer out of the bundle.`,
  );
}

/** A bundler may have taken either build of the package, so a decorator is tried to see which. */
function ownStorage(): MetadataStorage | undefined {
  class Probe {}
  const isOwn = ({ defaultMetadataStorage: storage }: StorageModule): boolean =>
    storage?.getStrategy(Probe) === "excludeAll";
  // Bundlers accept a missing package only if `require` stands inside a `try`.
  try {
    loadClassTransformer().Exclude()(Probe);
    const common = require("class-transformer/cjs/storage") as StorageModule;
    if (isOwn(common)) return common.defaultMetadataStorage;
    const modular = require("class-transformer/esm5/storage") as StorageModule;
    return isOwn(modular) ? modular.defaultMetadataStorage : undefined;
  } catch {
    return undefined;
  }
}

/** The storages of the copies that Node has loaded, whoever asked for them. */
function installedStorages(): MetadataStorage[] {
  const modules = globalThis.process?.getBuiltinModule?.("node:module");
  const cache = modules?.createRequire(process.execPath).cache ?? {};
  return Object.keys(cache)
    .filter((file) => STORAGE_FILE.test(file))
    .flatMap((file) => (cache[file]!.exports as StorageModule).defaultMetadataStorage ?? []);
}

function tablesOf(storage: MetadataStorage): Table[] {
  return TABLES.map((name) => Reflect.get(storage, name) as Table);
}

function merge(main: MetadataStorage, other: MetadataStorage): void {
  const tables = tablesOf(main);
  for (const [index, source] of tablesOf(other).entries()) {
    for (const [Class, properties] of source) {
      const known = tables[index]!.get(Class) ?? new Map<string | undefined, unknown>();
      tables[index]!.set(Class, known);
      for (const [property, added] of properties) {
        const present = known.get(property);
        // A property has a list of transforms, and one of each other decorator.
        const joined = Array.isArray(added) && [...new Set([present ?? [], added].flat())];
        known.set(property, joined || (present ?? added));
      }
    }
  }
}
