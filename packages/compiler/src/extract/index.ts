import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Problem } from "../problem";
import type { Project } from "../project/config";
import { DECLARATION_FILE } from "../project/output";
import { ProgramLoader, REACHES } from "../project/program";
import { type FormatClassSite, withFormatClass } from "./formats";
import type { FoundTool, Site } from "./found";
import { isGeneric } from "./methods";
import { findSites } from "./sites";

export interface Analysis {
  /** The sites of each source file that has any. */
  readonly files: ReadonlyMap<string, readonly Site[]>;
  /** The fingerprint of every file that the result depends on. */
  readonly dependencies: Readonly<Record<string, string>>;
}

/** Reads the tools of `roots` and of the sources that they import. */
export function analyze(project: Project, roots: readonly string[] = project.files): Analysis {
  const loader = new ProgramLoader(project);
  const files = new Map<string, readonly Site[]>();
  const formatClasses = new Map<string, readonly FormatClassSite[]>();
  const settled = new Set<string>();

  for (const reach of REACHES) {
    const program = loader.load(roots, reach);
    let needsMore = false;
    for (const source of program.getSourceFiles()) {
      const file = resolve(source.fileName);
      if (source.isDeclarationFile || settled.has(file)) continue;
      const { sites, formatClasses: used, incomplete } = findSites(program, source);
      formatClasses.set(file, used);
      if (sites.length > 0) files.set(file, sites);
      else files.delete(file);
      const problems = [...sites, ...used.map(({ site }) => site)]
        .flatMap(({ tools }) => tools)
        .flatMap(problemsOfTool);
      const hasOpenResult = sites.some(({ tools }) =>
        tools.some(({ outcome }) => "signature" in outcome && outcome.result?.().incomplete),
      );
      if (incomplete || hasOpenResult || problems.some(({ cure }) => cure === "more sources"))
        needsMore = true;
      else settled.add(file);
    }
    if (!needsMore) break;
  }
  for (const { file, site } of [...formatClasses.values()].flat())
    files.set(resolve(file), withFormatClass(files.get(resolve(file)) ?? [], site));
  return { files, dependencies: loader.dependencies };
}

/**
 * Like `analyze`, but only for `file` and the files that can matter, so that editing any other
 * file leaves a cached result valid.
 * @param withSiblings Whether to read the project's other tools too. One costs as much as ten.
 */
export function analyzeAround(project: Project, file: string, withSiblings: boolean): Analysis {
  const isRelevant = (each: string): boolean => {
    if (DECLARATION_FILE.test(each)) return true;
    const text = readFileSync(each, "utf8");
    return /\bdeclare\s+(global|module)\b/.test(text) || (withSiblings && /tool/i.test(text));
  };
  const analysis = analyze(project, [file, ...project.files.filter(isRelevant)]);
  // A generic class's subclasses can be anywhere.
  return toolsOf(analysis).some((tool) => isGeneric(tool) || tool.ofGenericClass)
    ? analyze(project, [file, ...project.files])
    : analysis;
}

export function toolsOf({ files }: Analysis): FoundTool[] {
  return [...files.values()].flat().flatMap(({ tools }) => tools);
}

/** What has to change before a build. A generic tool is in order if subclasses fix its types. */
export function problemsOf(analysis: Analysis): Problem[] {
  const tools = toolsOf(analysis);
  const fixed = new Set(tools.filter(({ inherited }) => inherited).map(idOf));
  return tools
    .filter(
      (tool) => !tool.doubtful && !(isGeneric(tool) && (tool.abstract || fixed.has(idOf(tool)))),
    )
    .flatMap(problemsOfTool);
}

/** The same for a method and for each subclass's version of it. */
export function idOf({ position: { file, line, column } }: FoundTool): string {
  return `${file}:${line}:${column}`;
}

export function problemsOfTool({ outcome }: FoundTool): readonly Problem[] {
  return "problems" in outcome ? outcome.problems : [];
}
