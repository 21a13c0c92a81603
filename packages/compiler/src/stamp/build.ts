import { readFileSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { problemsOf } from "../extract";
import { analyzeWorkspace } from "../extract/workspace";
import { type Problem, ProjectError } from "../problem";
import { isOlderThanSource, outputFinder } from "../project/output";
import { applyEdits, parse, staleOutputMessage, stampEdits } from "./edits";
import { type FilePlan, planStamps } from "./plan";
import { readSourceMap, shiftSourceMap, withInlineMap } from "./source-map";
import { forEachDescendant } from "../syntax";
import { ts } from "../typescript";

export interface BuildResult {
  readonly problems: readonly Problem[];
  readonly toolCount: number;
  readonly formatCount: number;
  readonly fileCount: number;
}

/** Stamps the output of a project and of those it references. With any problem, nothing is written. */
export function build(configPath: string): BuildResult {
  const workspace = analyzeWorkspace(configPath, ({ options }) => !options.noEmit);
  const finders = workspace.projects.map((project) => ({ project, find: outputFinder(project) }));
  const ownerOf = (source: string): (typeof finders)[number] =>
    finders.find(({ project }) => project.files.includes(source)) ?? finders.at(-1)!;
  const outputOf = (source: string): string => {
    const output = ownerOf(source).find(source);
    if (output !== undefined) return output;
    throw new ProjectError(
      `${relative(process.cwd(), source)} has no compiled JavaScript. Run tsc first, with the same tsconfig and its outDir.`,
    );
  };

  const problems = problemsOf(workspace);
  const writes = new Map<string, string>();
  for (const [source, plan] of problems.length === 0 ? planStamps(workspace) : []) {
    const isNeeded =
      plan.hiddenExports.length > 0 || plan.sites.some(({ decorated }) => !decorated);
    if (!isNeeded && ownerOf(source).find(source) === undefined) continue;
    try {
      const output = outputOf(source);
      if (isOlderThanSource(ownerOf(source).project, source, output))
        throw new ProjectError(staleOutputMessage(output));
      stampOutput(output, plan, outputOf, writes);
    } catch (error) {
      if (!(error instanceof ProjectError)) throw error;
      problems.push({
        file: source,
        line: plan.sites[0]?.lines[0] ?? 1,
        column: 1,
        message: error.message,
      });
    }
  }
  if (problems.length === 0) for (const [file, text] of writes) writeFileSync(file, text);
  const count = (ofFormats: boolean): number =>
    [...workspace.files.values()]
      .flat()
      .filter(({ format }) => (format !== undefined) === ofFormats)
      .flatMap(({ tools }) => tools)
      .filter(({ outcome }) => "signature" in outcome).length;
  return {
    problems,
    toolCount: count(false),
    formatCount: count(true),
    fileCount: [...workspace.files.values()].filter((sites) =>
      sites.some(({ decorated }) => !decorated),
    ).length,
  };
}

function stampOutput(
  output: string,
  plan: FilePlan,
  outputOf: (source: string) => string,
  writes: Map<string, string>,
): void {
  const text = readFileSync(output, "utf8");
  if (hasDecorators(parse(output, text))) {
    throw new ProjectError(
      `${relative(process.cwd(), output)} still has decorators, which Node cannot run. Set "target" to "es2022" in the tsconfig, and compile again.`,
    );
  }
  const edits = stampEdits(output, text, plan, outputOf);
  if (!edits) throw new ProjectError(staleOutputMessage(output));

  let stamped = applyEdits(text, edits);
  if (stamped === text) return;
  const linked = readSourceMap(output, text);
  if (linked) {
    const map = shiftSourceMap(linked.map, text, edits);
    if (linked.file) writes.set(linked.file, JSON.stringify(map));
    else stamped = withInlineMap(stamped, map);
  }
  writes.set(output, stamped);
}

function hasDecorators(source: ts.SourceFile): boolean {
  let found = false;
  forEachDescendant(source, (node) => (found ||= ts.isDecorator(node)));
  return found;
}
