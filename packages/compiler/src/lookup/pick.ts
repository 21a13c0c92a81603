import type { SignatureQuery } from "toolscope";
import type { Frame } from "./frames";
import { definitionOf } from "./inspector";
import type { Entry, Manifest } from "./manifest";

/** The one entry of a file that the query is about. */
export function pickEntry(
  entries: readonly Entry[],
  { owner, member }: SignatureQuery,
  frames: readonly Frame[],
): Entry | undefined {
  const sameKey = entries.filter((entry) => entry.member === member && !entry.inherited);
  // esbuild turns `Service` into `_Service`.
  const isNamed = (entry: Entry): boolean =>
    owner.name !== "" && [entry.owner, `_${entry.owner}`].includes(owner.name);
  if (member !== undefined) {
    const [named, rival] = sameKey.filter(isNamed);
    if (named && !rival) return named;
    // Some compilers' source maps leave out the code that applies decorators, so a trace's lines can mislead.
    const definition = sameKey.length > 0 ? definitionOf(owner) : undefined;
    if (definition)
      return (require("./in-script") as typeof import("./in-script")).entryAt(sameKey, definition);
  }

  const traced = member === undefined ? frames.slice(0, 1) : frames;
  const around = sameKey.filter(({ lines: [first, last] }) =>
    traced.some(({ line }) => line >= first && line <= last),
  );
  const [found, rival] = around.length > 1 ? around.filter(isNamed) : around;
  if (around.length === 0 || (found && !rival)) return found;
  const problem = `${frames[0]!.file}:${frames[0]!.line} has several tools that cannot be told apart. Give each its own line.`;
  return { ...around[0]!, answer: { problem } };
}

/** The version of a generic class's tool that the nearest subclass has, with that subclass's file. */
export function pickInherited(
  { files }: Manifest,
  { id }: Entry,
  heirs: readonly string[],
): { entry: Entry; source: string } | undefined {
  const versions = Object.entries(files)
    .filter(([file, { source }]) => file === source)
    .flatMap(([source, { entries }]) =>
      entries
        .filter((entry) => entry.inherited && entry.id === id)
        .map((entry) => ({ entry, source })),
    );
  for (const heir of heirs) {
    const [version, rival] = versions.filter(
      ({ entry }) => entry.owner === heir || entry.owner === heir.replace(/^_/, ""),
    );
    if (!version) continue;
    const problem = `Two of its subclasses are named ${heir}, in ${version.source} and ${rival?.source}. Rename one.`;
    return rival ? { ...version, entry: { ...version.entry, answer: { problem } } } : version;
  }
  return undefined;
}
