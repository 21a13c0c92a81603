import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { analyze, analyzeAround, idOf } from "../extract";
import type { Site } from "../extract/found";
import { fingerprint } from "../fingerprint";
import { formatProblem } from "../problem";
import { type Project, withReferences } from "../project/config";
import { isOlderThanSource, outputFinder } from "../project/output";
import { findOwner, TYPESCRIPT_FILE } from "../project/owner";
import { parse, staleOutputMessage } from "../stamp/edits";
import { locate } from "../stamp/locator";
import { columnsOf, linesOf } from "../syntax";
import { ts } from "../typescript";
import type { Entry, ListedFile, Manifest } from "./manifest";

/**
 * Extracts the project that a running file belongs to.
 * @param callers If there are any, these and every file of the project are read too.
 */
export function manifestFor(running: string, callers: readonly string[]): Manifest {
  const { project, source, isListed } = findOwner(running);
  const { files: analysed, dependencies } =
    callers.length > 0
      ? analyze(project, [
          source,
          ...project.files,
          ...callers.filter((file) => TYPESCRIPT_FILE.test(file)),
        ])
      : analyzeAround(project, source, isListed);

  const files: Record<string, ListedFile> = {};
  const outputs: Record<string, string> = {};
  const referenced = project.references.flatMap((path) => [...withReferences(path)]);
  const finders = new Map([project, ...referenced].map((each) => [each, outputFinder(each)]));
  const homeOf = (file: string): Project =>
    referenced.find((each) => each.files.includes(file)) ?? project;
  const findOutput = (file: string): string | undefined => finders.get(homeOf(file))!(file);
  for (const [file, sites] of analysed) {
    const entries = sites.flatMap((site) => entriesOf(site));
    if (entries.length === 0) continue;
    files[file] = { fingerprint: dependencies[file]!, source: file, entries };
    const classSources = entries.flatMap(({ answer }) =>
      "signature" in answer ? answer.classSources : [],
    );
    for (const each of [
      file,
      ...classSources.flatMap((found) => ("file" in found ? found.file : [])),
    ]) {
      const output = each === source && running !== source ? running : findOutput(each);
      if (output) outputs[each] = output;
    }
    if (running !== source && outputs[file])
      files[outputs[file]] = listOutput(homeOf(file), outputs[file], file, sites);
  }
  // An upgrade of the compiler changes its answers.
  const ownFiles = Object.keys(require.cache).filter((file) => file.startsWith(dirname(__dirname)));
  const own = Object.fromEntries(ownFiles.map((file) => [file, fingerprint(file)]));
  return { files, outputs, dependencies: { ...dependencies, ...own }, wholeProject: isListed };
}

function listOutput(
  project: Project,
  output: string,
  source: string,
  sites: readonly Site[],
): ListedFile {
  const print = fingerprint(output);
  const compiled = parse(output, readFileSync(output, "utf8"));
  const entries = sites.flatMap((site) => {
    const node = isOlderThanSource(project, source, output)
      ? undefined
      : locate(compiled, site.locator);
    return node
      ? entriesOf({
          ...site,
          lines: linesOf(node),
          columns: ts.isCallExpression(node) ? columnsOf(node) : undefined,
        })
      : entriesOf(site, staleOutputMessage(output));
  });
  return { fingerprint: print, source, entries };
}

function entriesOf({ name, tools, ...place }: Site, fault?: string): Entry[] {
  return tools.map((tool) => {
    const { member, outcome, inherited } = tool;
    const answer =
      "problems" in outcome
        ? { problem: `\n${outcome.problems.map((each) => formatProblem(each)).join("\n")}` }
        : outcome;
    return {
      id: idOf(tool),
      owner: name,
      member,
      inherited,
      ...place,
      answer: fault ? { problem: fault } : answer,
    };
  });
}
