import { type Project, withReferences } from "../project/config";
import { type Analysis, analyze } from ".";
import { withFormatClass } from "./formats";
import type { Site } from "./found";

export interface Workspace extends Analysis {
  /** Referenced projects first. */
  readonly projects: readonly Project[];
}

/** Reads a project and those it references. A source that two of them reach belongs to the inner one. */
export function analyzeWorkspace(
  configPath: string,
  wanted: (project: Project) => boolean = () => true,
): Workspace {
  const [main, ...referenced] = withReferences(configPath);
  const projects = [...referenced.filter(wanted).reverse(), main!].filter(
    ({ files }) => files.length > 0,
  );
  const files = new Map<string, readonly Site[]>();
  const dependencies = {};
  for (const project of projects) {
    const analysis = analyze(project);
    for (const [file, sites] of analysis.files) {
      // Only the outer project may know that a class is a format.
      const known = files.get(file);
      files.set(
        file,
        known
          ? sites.filter(({ format }) => format === "class").reduce(withFormatClass, known)
          : sites,
      );
    }
    Object.assign(dependencies, analysis.dependencies);
  }
  return { projects, files, dependencies };
}
