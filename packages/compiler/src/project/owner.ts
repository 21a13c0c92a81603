import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { ProjectError } from "../problem";
import { readSourceMap } from "../stamp/source-map";
import { NO_PROJECT, type Project, projectsAround } from "./config";
import { outputFinder } from "./output";

export const TYPESCRIPT_FILE = /\.[cm]?tsx?$/;

export interface Owner {
  readonly project: Project;
  readonly source: string;
  /** False where no tsconfig lists the source, and the nearest one only lends its options. */
  readonly isListed: boolean;
}

/** The source and the project of a file that is running, compiled or not. */
export function findOwner(running: string): Owner {
  const known = TYPESCRIPT_FILE.test(running) ? running : mappedSource(running);
  let nearest: Project | undefined;
  for (const project of projectsAround(known ?? running)) {
    nearest ??= project;
    const outputOf = outputFinder(project);
    const source = project.files.find((file) =>
      known ? file === known : file === running || outputOf(file) === running,
    );
    if (source) return { project, source, isListed: true };
  }
  if (known) return { project: nearest ?? NO_PROJECT, source: known, isListed: false };
  throw new ProjectError(
    `${running} was not stamped, and no tsconfig names a source for it. Run \`toolscope build\` after tsc, ` +
      "or add the Toolscope plugin to your bundler. In plain JavaScript, use llm.tool({ name, parameters, run }).",
  );
}

function mappedSource(script: string): string | undefined {
  const linked = readSourceMap(script, readFileSync(script, "utf8"));
  if (linked?.map.sources.length !== 1) return undefined;
  const source = resolve(
    dirname(linked.file ?? script),
    linked.map.sourceRoot ?? "",
    linked.map.sources[0]!,
  );
  return TYPESCRIPT_FILE.test(source) && existsSync(source) ? source : undefined;
}
