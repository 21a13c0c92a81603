import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { analyze } from "../extract";
import type { Site } from "../extract/sites";
import { fingerprint } from "../fingerprint";
import { formatProblem, ProjectError } from "../problem";
import { NO_PROJECT, type Project, projectsAround } from "../project/config";
import { DECLARATION_FILE, outputFinder } from "../project/output";
import { staleOutputMessage } from "../stamp/build";
import { parse } from "../stamp/edits";
import { locate } from "../stamp/locator";
import { readSourceMap } from "../stamp/source-map";
import { linesOf } from "../syntax";
import type { Entry, ListedFile, Manifest } from "./manifest";

const TYPESCRIPT_FILE = /\.[cm]?tsx?$/;
const AMBIENT = /\bdeclare\s+(global|module)\b/;

/** Extracts the whole project that a running file belongs to, since one class costs as much as ten. */
export function manifestFor(running: string): Manifest {
  const { project, source, wholeProject } = findOwner(running);
  const isRelevant = (file: string): boolean => {
    if (DECLARATION_FILE.test(file)) return true;
    const text = readFileSync(file, "utf8");
    return AMBIENT.test(text) || (wholeProject && /tool/i.test(text));
  };
  const { files: analysed, dependencies } = analyze(project, [
    source,
    ...project.files.filter(isRelevant),
  ]);

  const files: Record<string, ListedFile> = {};
  const outputOf = outputFinder(project);
  for (const [file, sites] of analysed) {
    files[file] = {
      fingerprint: dependencies[file]!,
      source: file,
      entries: sites.flatMap((site) => entriesOf(site)),
    };
    const output = running === source ? undefined : file === source ? running : outputOf(file);
    if (output) files[output] = listOutput(output, file, sites);
  }
  // An upgrade of the compiler changes its answers.
  const ownFiles = Object.keys(require.cache).filter((file) => file.startsWith(dirname(__dirname)));
  const own = Object.fromEntries(ownFiles.map((file) => [file, fingerprint(file)]));
  return { files, dependencies: { ...dependencies, ...own }, wholeProject };
}

function findOwner(running: string): { project: Project; source: string; wholeProject: boolean } {
  const known = TYPESCRIPT_FILE.test(running) ? running : mappedSource(running);
  let nearest: Project | undefined;
  for (const project of projectsAround(running)) {
    nearest ??= project;
    const outputOf = outputFinder(project);
    const source = project.files.find((file) =>
      known ? file === known : file === running || outputOf(file) === running,
    );
    if (source) return { project, source, wholeProject: true };
  }
  if (known) return { project: nearest ?? NO_PROJECT, source: known, wholeProject: false };
  throw new ProjectError(
    `${running} was not stamped, and no tsconfig names a source for it. Run \`toolscope build\` after tsc ` +
      "and before any bundler. In plain JavaScript, use llm.tool({ name, parameters, run }).",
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

function listOutput(output: string, source: string, sites: readonly Site[]): ListedFile {
  const print = fingerprint(output);
  const compiled = parse(output, readFileSync(output, "utf8"));
  const entries = sites.flatMap((site) => {
    const node = locate(compiled, site.locator);
    return node
      ? entriesOf({ ...site, lines: linesOf(node) })
      : entriesOf(site, staleOutputMessage(output));
  });
  return { fingerprint: print, source, entries };
}

function entriesOf({ name, lines, tools }: Site, fault?: string): Entry[] {
  return tools.map(({ member, outcome }) => {
    const answer =
      "problems" in outcome
        ? { problem: `\n${outcome.problems.map((each) => formatProblem(each)).join("\n")}` }
        : outcome;
    return { owner: name, member, lines, answer: fault ? { problem: fault } : answer };
  });
}
