import { statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { ancestors } from "../paths";
import type { Project } from "./config";

export const DECLARATION_FILE = /\.d\.([cm]?ts|[^./\\]+\.ts)$/;

/** Gives, for a source file, the JavaScript that the project's compiler has written for it. */
export function outputFinder({ options, files }: Project): (source: string) => string | undefined {
  const { outDir, rootDir } = options;
  // With no rootDir, the root depends on the compiler's version and on what the sources import.
  const roots = rootDir ? [rootDir] : [...ancestors(commonDirectory(files))];

  return (source) => {
    const script = source.replace(/\.([cm]?)[jt]sx?$/, ".$1js");
    const candidates = outDir
      ? roots.map((root) => join(outDir, relative(root, script)))
      : [script];
    let newest: { file: string; time: number } | undefined;
    for (const file of candidates) {
      const time = statSync(file, { throwIfNoEntry: false })?.mtimeMs;
      if (file !== source && time !== undefined && time > (newest?.time ?? -1))
        newest = { file, time };
    }
    return newest?.file;
  };
}

/** An incremental build skips a file that was saved unchanged, so its times prove nothing. */
export function isOlderThanSource({ options }: Project, source: string, output: string): boolean {
  return (
    !options.incremental &&
    !options.composite &&
    statSync(output).mtimeMs < statSync(source).mtimeMs
  );
}

function commonDirectory(files: readonly string[]): string {
  const sources = files.filter((file) => !DECLARATION_FILE.test(file));
  const holdsAll = (directory: string): boolean =>
    sources.every((file) => file.startsWith(directory + sep));
  return [...ancestors(dirname(sources[0] ?? sep))].find(holdsAll) ?? sep;
}
