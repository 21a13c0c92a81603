import { resolve } from "node:path";
import type { Problem } from "../problem";
import type { Project } from "../project/config";
import { ProgramLoader, REACHES } from "../project/program";
import { findSites, type Site } from "./sites";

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
  const settled = new Set<string>();

  for (const reach of REACHES) {
    const program = loader.load(roots, reach);
    const checker = program.getTypeChecker();
    let needsMore = false;
    for (const source of program.getSourceFiles()) {
      const file = resolve(source.fileName);
      if (source.isDeclarationFile || settled.has(file)) continue;
      const { sites, incomplete } = findSites(checker, source);
      if (sites.length > 0) files.set(file, sites);
      if (incomplete || problemsOf(sites).some((problem) => problem.unresolved)) needsMore = true;
      else settled.add(file);
    }
    if (!needsMore) break;
  }
  return { files, dependencies: loader.dependencies };
}

export function problemsOf(sites: readonly Site[]): Problem[] {
  return sites.flatMap(({ tools }) =>
    tools.flatMap(({ outcome }) => ("problems" in outcome ? outcome.problems : [])),
  );
}
