import { isBuiltin } from "node:module";
import { dirname, resolve } from "node:path";
import { fingerprint } from "../fingerprint";
import { ts } from "../typescript";
import type { Project } from "./config";

/**
 * How much beyond the project's own files a program reads. Parsing dependencies' declarations is
 * most of the cost of extraction, and most tools' parameters need none of them.
 */
export type Reach = "sources" | "packages" | "everything";

export const REACHES: readonly Reach[] = ["sources", "packages", "everything"];

// Without the second, the type of `format` would be `any`.
const ALWAYS_READ = ["toolscope", "@standard-schema/spec"];

/** Makes programs for one project, parsing each file once and noting every file that was read. */
export class ProgramLoader {
  /** The fingerprint of each file, taken before it was read. */
  readonly dependencies: Record<string, string> = {};
  readonly #project: Project;
  readonly #parsed = new Map<string, ts.SourceFile | undefined>();

  constructor(project: Project) {
    this.#project = project;
    for (const file of project.configFiles) this.dependencies[file] = fingerprint(file);
  }

  load(roots: readonly string[], reach: Reach): ts.Program {
    const options = this.#options(reach);
    const host = ts.createCompilerHost(options, true);
    const parse = host.getSourceFile.bind(host);
    const libraries = host.getDefaultLibLocation!();
    const { configFile } = this.#project;
    const directory = dirname(configFile ?? roots[0] ?? resolve("file"));

    host.jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeInfo;
    host.getCurrentDirectory = (): string => directory;
    host.readFile = (file): string | undefined => {
      if (!file.startsWith(libraries)) this.dependencies[resolve(file)] ??= fingerprint(file);
      return ts.sys.readFile(file);
    };
    host.getSourceFile = (file, ...rest): ts.SourceFile | undefined => {
      if (!this.#parsed.has(file)) this.#parsed.set(file, parse(file, ...rest));
      return this.#parsed.get(file);
    };

    const cache = ts.createModuleResolutionCache(directory, (file) => file, options);
    const lenient = {
      ...options,
      moduleResolution: ts.ModuleResolutionKind.Node10,
      customConditions: undefined,
    };
    host.resolveModuleNameLiterals = (literals, importer, _redirect, _options, source) =>
      literals.map((literal) => {
        const { text } = literal;
        const mode = ts.getModeForUsageLocation(source, literal, options);
        let found = ts.resolveModuleName(text, importer, options, host, cache, undefined, mode);
        if (!found.resolvedModule && text.startsWith("#/"))
          found = resolveHashSlash(text, importer, options, host, mode);
        if (!found.resolvedModule && reach !== "sources")
          found = ts.resolveModuleName(text, importer, lenient, host);
        if (reach === "everything" && !isBuiltin(text) && !importer.includes("/node_modules/"))
          this.#noteMissingTypes(found);
        // A linked workspace package resolves to outside node_modules, and counts as a source.
        const isPackage =
          found.resolvedModule?.resolvedFileName.includes("/node_modules/") &&
          !text.startsWith(".");
        return reach === "sources" && isPackage && !ALWAYS_READ.includes(text)
          ? { resolvedModule: undefined }
          : found;
      });
    // Referenced projects are read from their sources, since declarations have no decorators or defaults.
    Object.assign(host, { useSourceOfProjectReferenceRedirect: (): boolean => true });
    const projectReferences = this.#project.references.map((path) => ({ path }));
    return ts.createProgram({ rootNames: roots, options, host, projectReferences });
  }

  /** A result's type may depend on them, and has to be read again once they are there. */
  #noteMissingTypes(found: ts.ResolvedModuleWithFailedLookupLocations): void {
    if (/\.([cm]?tsx?|json)$/.test(found.resolvedModule?.extension ?? "")) return;
    const { failedLookupLocations = [] } = found as { failedLookupLocations?: string[] };
    for (const file of failedLookupLocations)
      this.dependencies[resolve(file)] ??= fingerprint(file);
  }

  #options(reach: Reach): ts.CompilerOptions {
    const { options } = this.#project;
    const { module = ts.ModuleKind.None } = options;
    const followsNode = module >= ts.ModuleKind.Node16 && module <= ts.ModuleKind.NodeNext;
    return {
      ...options,
      // Without this the checker forgets null, whatever the project says.
      strictNullChecks: true,
      // Without this, a list that starts as `[]` is inferred to hold nothing.
      noImplicitAny: true,
      noEmit: true,
      noLib: false,
      composite: false,
      target: ts.ScriptTarget.ESNext,
      module: followsNode ? ts.ModuleKind.NodeNext : ts.ModuleKind.Preserve,
      moduleResolution: followsNode
        ? ts.ModuleResolutionKind.NodeNext
        : ts.ModuleResolutionKind.Bundler,
      resolveJsonModule: true,
      lib: [reach === "everything" ? "lib.esnext.full.d.ts" : "lib.es2022.d.ts"],
      types: reach !== "everything" ? [] : options.types?.includes("*") ? undefined : options.types,
    };
  }
}

/** Node and TypeScript 6 allow `#/…` in package.json's imports. TypeScript 5.9 needs a name after the `#`. */
function resolveHashSlash(
  specifier: string,
  importer: string,
  options: ts.CompilerOptions,
  host: ts.CompilerHost,
  mode: ts.ResolutionMode,
): ts.ResolvedModuleWithFailedLookupLocations {
  const renaming = {
    ...host,
    readFile: (file: string) => host.readFile(file)?.replaceAll('"#/', '"#root/'),
  };
  return ts.resolveModuleName(
    specifier.replace("#/", "#root/"),
    importer,
    options,
    renaming,
    undefined,
    undefined,
    mode,
  );
}
