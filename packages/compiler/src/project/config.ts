import { existsSync, readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ancestors } from "../paths";
import { ProjectError } from "../problem";
import { ts } from "../typescript";

/** A tsconfig, as far as it bears on types and on where the output goes. */
export interface Project {
  readonly configFile: string | undefined;
  /** The config and those it extends. */
  readonly configFiles: readonly string[];
  readonly options: ts.CompilerOptions;
  readonly files: readonly string[];
  readonly references: readonly string[];
}

export const NO_PROJECT: Project = {
  configFile: undefined,
  configFiles: [],
  options: {},
  files: [],
  references: [],
};

// Options and values of later TypeScript versions, and configs that list no files.
const HARMLESS_ERRORS = new Set([5023, 5025, 6046, 18002, 18003]);

/** @param path A tsconfig file, or a directory that holds tsconfig.json. */
export function loadProject(path: string): Project {
  const configFile = resolve(ts.sys.directoryExists(path) ? join(path, "tsconfig.json") : path);
  if (!existsSync(configFile)) {
    throw new ProjectError(
      `There is no ${configFile}. Run this in the project's folder, or name its tsconfig with -p.`,
    );
  }
  const source = ts.readJsonConfigFile(configFile, (file) => ts.sys.readFile(file));
  const parsed = ts.parseJsonSourceFileConfigFileContent(
    source,
    ts.sys,
    dirname(configFile),
    undefined,
    configFile,
  );
  const errors = ts
    .getConfigFileParsingDiagnostics(parsed)
    .filter(({ code }) => !HARMLESS_ERRORS.has(code));
  if (errors.length > 0) {
    const details = ts.formatDiagnostics(errors, {
      getCanonicalFileName: (file) => file,
      getCurrentDirectory: () => process.cwd(),
      getNewLine: () => "\n",
    });
    throw new ProjectError(`${configFile} cannot be read. Correct this:\n${details.trimEnd()}`);
  }
  return {
    configFile,
    configFiles: [configFile, ...(source.extendedSourceFiles ?? [])],
    options: parsed.options,
    files: parsed.fileNames.map((file) => resolve(file)),
    references: (parsed.projectReferences ?? []).map((reference) =>
      ts.resolveProjectReferencePath(reference),
    ),
  };
}

/** A project, then those that it references. */
export function* withReferences(path: string, seen = new Set<string>()): Generator<Project> {
  const project = loadProject(path);
  if (seen.has(project.configFile!)) return;
  seen.add(project.configFile!);
  yield project;
  for (const reference of project.references) yield* withReferences(reference, seen);
}

/** The projects that a file could belong to, likeliest first. */
export function* projectsAround(file: string): Generator<Project> {
  const seen = new Set<string>();
  for (const directory of ancestors(dirname(file))) {
    const main = join(directory, "tsconfig.json");
    if (existsSync(main)) yield* withReferences(main, seen);
    else if (!existsSync(join(directory, "package.json"))) continue;
    for (const name of readdirSync(directory)) {
      if (/^tsconfig\..+\.json$/.test(name)) yield* withReferences(join(directory, name), seen);
    }
  }
}
