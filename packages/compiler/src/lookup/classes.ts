import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import type { Constructor } from "toolscope";
import type { ClassSource } from "../extract/class-sources";
import { capturedClass, type Definition, definitionOf, liveClasses } from "./inspector";

type Exports = Record<string, unknown>;

/** Where in the running program a tool stands. */
export interface Place {
  /** Its class or function, whose scope has the classes of its own file. */
  readonly anchor: object;
  /** The name of `anchor` in the source, where that is itself one of the classes. */
  readonly ownName?: string | undefined;
  readonly source: string;
  /** The compiled file of each source, where those are what runs. */
  readonly outputs: Readonly<Record<string, string>>;
}

/**
 * Gets hold of a tool's classes in a program that was not stamped. Their modules may not even be
 * loaded, since compilers drop imports that are used as types only.
 */
export async function loadClasses(
  sources: readonly ClassSource[],
  parameterTypes: readonly unknown[],
  place: Place,
): Promise<Constructor[]> {
  const runningForm = (file: string): string => place.outputs[file] ?? file;
  const running = runningForm(place.source);
  const load = (file: string): Promise<Exports> => loadLike(running, file);

  async function find(source: ClassSource): Promise<unknown> {
    if (source.kind === "local" && source.name === place.ownName) return place.anchor;
    const isOnlyOfName = sources.every(
      (each) => each.name !== source.name || isDeepStrictEqual(each, source),
    );
    const emitted = parameterTypes.find(
      (type) => typeof type === "function" && type.name === source.name,
    );
    if (emitted && isOnlyOfName) return emitted;
    if (source.kind === "package")
      return (await load(createRequire(running).resolve(source.specifier)))[source.exportName];

    if (source.kind === "module") {
      const exports = await load(runningForm(source.file));
      if (source.exportName) return exports[source.exportName];
      const neighbour = Object.values(exports).find((value) => typeof value === "function");
      return (
        validatedClass(source) ??
        capturedClass(neighbour, source.name) ??
        fromHeap(source, runningForm(source.file))
      );
    }
    // Importing the tool's own file comes last: it never finishes if that file is awaiting this.
    const found =
      capturedClass(place.anchor, source.name) ??
      (source.locator ? undefined : validatedClass(source)) ??
      fromHeap(source, running);
    return found ?? (source.exportName && (await load(running))[source.exportName]);
  }

  const classes: Constructor[] = [];
  for (const source of sources) {
    const found = await find(source);
    if (typeof found !== "function") {
      throw new Error(
        `the class ${source.name} cannot be found while the program runs unstamped. Export it.`,
      );
    }
    classes.push(found as Constructor);
  }
  return classes;
}

const foundInHeap = new WeakMap<ClassSource, unknown>();

/** For a class that no function refers to, so that no scope shows it. */
function fromHeap(source: ClassSource & { kind: "local" | "module" }, running: string): unknown {
  if (foundInHeap.has(source)) return foundInHeap.get(source);
  const { name, locator } = source;
  const isDeclaredThere = (definition: Definition | undefined): boolean =>
    definition?.file === running &&
    (!locator ||
      (require("./in-script") as typeof import("./in-script")).entryAt(
        [{ locator }],
        definition,
      ) !== undefined);
  const named = liveClasses(name);
  if (!named) return undefined;
  const candidates = named.filter((each) => isDeclaredThere(definitionOf(each))) as Constructor[];
  const exact = candidates.filter((each) => each.name === name);
  const [live, rival] = locator ? candidates : exact;
  if (rival) return undefined;
  // Nothing holds it any more, so nothing can tell it from another class with no code.
  const isGone = !live && source.isBare && !source.exportName;
  const found = isGone ? Object.defineProperty(class {}, "name", { value: name }) : live;
  if (source.isTopLevel) foundInHeap.set(source, found);
  return found;
}

/** Loads a module through the loader that loaded `peer`, so that the app gets the same instance. */
async function loadLike(peer: string, file: string): Promise<Exports> {
  // Vitest runs the app's files in a loader of its own, which only its mocker exposes.
  const { __vitest_mocker__: vitest } = globalThis as {
    __vitest_mocker__?: { importActual(id: string, importer: string): Promise<Exports> };
  };
  if (vitest) return vitest.importActual(file, peer);
  if (require.cache[peer] && !process.versions.bun) return require(file) as Exports;
  const namespace = (await import(pathToFileURL(file).href)) as Exports & { default?: Exports };
  return namespace.default?.__esModule ? namespace.default : namespace;
}

/** The one class that class-validator knows under this name with rules on just these properties. */
function validatedClass({ name, decorated }: ClassSource): unknown {
  const { classValidatorMetadataStorage: storage } = globalThis as {
    classValidatorMetadataStorage?: {
      validationMetadatas: Map<Constructor, { propertyName: string }[]>;
    };
  };
  const matches = [...(storage?.validationMetadatas ?? [])].filter(
    ([target, rules]) =>
      target.name === name &&
      // The runtime's stand-ins inherit from a class of their own name.
      (Reflect.getPrototypeOf(target) as Constructor).name !== name &&
      rules.every(({ propertyName }) => decorated.includes(propertyName)),
  );
  return matches.length === 1 ? matches[0]![0] : undefined;
}
