import { relative } from "node:path";
import { problemsOf } from "../extract";
import { analyzeWorkspace } from "../extract/workspace";
import { formatProblem, type Problem, ProjectError } from "../problem";
import { build as stampProject } from "../stamp/build";
import { renderTool } from "./render";
import { report } from "./report";

export interface CommandOptions {
  readonly project: string;
  readonly json?: boolean;
}

export function build({ project }: CommandOptions): void {
  const { problems, toolCount, formatCount, fileCount } = stampProject(project);
  failOn(problems, " Nothing was stamped.");
  const formats = formatCount > 0 ? ` and ${count(formatCount, "format")}` : "";
  console.log(`Stamped ${count(toolCount, "tool")}${formats} in ${count(fileCount, "file")}.`);
}

export function tools({ project, json }: CommandOptions): void {
  const analysis = analyzeWorkspace(project);
  const { tools: listed, errors } = report(analysis);
  const records = listed.map(({ position, ...tool }) => ({
    ...tool,
    file: relative(process.cwd(), position.file),
    line: position.line,
  }));
  console.log(
    json
      ? JSON.stringify(records, null, 2)
      : listed.map(renderTool).join("\n\n") || "No tools were found.",
  );
  failOn([...problemsOf(analysis), ...errors]);
}

export function check({ project }: CommandOptions): void {
  const analysis = analyzeWorkspace(project);
  const { tools: listed, errors, warnings, notes } = report(analysis);
  for (const note of notes) console.log(formatProblem(note, "note"));
  for (const warning of warnings) console.error(formatProblem(warning, "warning"));
  failOn([...problemsOf(analysis), ...errors]);
  console.log(
    `Checked ${count(listed.length, "tool")}: no errors, ${count(warnings.length, "warning")}.`,
  );
}

function failOn(problems: readonly Problem[], consequence = ""): void {
  if (problems.length === 0) return;
  const listed = problems.map((problem) => formatProblem(problem)).join("\n");
  throw new ProjectError(`${listed}\n\nFound ${count(problems.length, "error")}.${consequence}`);
}

function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}
