import { readFileSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { analyze, problemsOf } from "../extract";
import type { Site } from "../extract/sites";
import type { Problem } from "../problem";
import { type Project, withReferences } from "../project/config";
import { outputFinder } from "../project/output";
import { applyEdits, stampEdits } from "./edits";
import { readSourceMap, shiftSourceMap, withInlineMap } from "./source-map";

export interface BuildResult {
  readonly problems: readonly Problem[];
  readonly toolCount: number;
  readonly fileCount: number;
}

/** Stamps the output of a project and of those it references. With any problem, nothing is written. */
export function build(configPath: string): BuildResult {
  const problems: Problem[] = [];
  const writes = new Map<string, string>();
  const done = new Set<string>();
  let toolCount = 0;

  // Referenced projects go first: a source that two projects reach belongs to the inner one.
  const projects: Project[] = [...withReferences(configPath)].reverse();
  for (const project of projects) {
    if (project.files.length === 0 || (projects.length > 1 && project.options.noEmit)) continue;
    const outputOf = outputFinder(project);
    for (const [source, sites] of analyze(project).files) {
      if (done.has(source)) continue;
      done.add(source);
      toolCount += sites.flatMap(({ tools }) => tools).length;
      const own = problemsOf(sites);
      const fault = own.length > 0 ? undefined : stampOutput(outputOf(source), sites, writes);
      problems.push(
        ...own,
        ...(fault ? [{ ...sites[0]!.tools[0]!.position, message: fault }] : []),
      );
    }
  }
  if (problems.length === 0) for (const [file, text] of writes) writeFileSync(file, text);
  return { problems, toolCount, fileCount: done.size };
}

/** Adds the stamped file to `writes`, or says why it cannot be stamped. */
function stampOutput(
  output: string | undefined,
  sites: readonly Site[],
  writes: Map<string, string>,
): string | undefined {
  if (output === undefined) {
    return "This file has tools, but no compiled JavaScript. Run tsc first, with the same tsconfig and its outDir.";
  }
  const text = readFileSync(output, "utf8");
  const edits = stampEdits(output, text, sites);
  if (!edits) return staleOutputMessage(output);

  let stamped = applyEdits(text, edits);
  if (stamped === text) return undefined;
  const linked = readSourceMap(output, text);
  if (linked) {
    const map = shiftSourceMap(linked.map, text, edits);
    if (linked.file) writes.set(linked.file, JSON.stringify(map));
    else stamped = withInlineMap(stamped, map);
  }
  writes.set(output, stamped);
  return undefined;
}

export function staleOutputMessage(output: string): string {
  return `${relative(process.cwd(), output)} does not match its source. Compile again, with a target of ES2015 or later and no minifier.`;
}
