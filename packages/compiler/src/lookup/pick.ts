import type { SignatureQuery } from "toolscope";
import type { Frame } from "./frames";
import { type Definition, definitionOf } from "./inspector";
import type { Entry, ListedFile, Manifest } from "./manifest";

/** The one entry of a file that the query is about. */
export function pickEntry(
  entries: readonly Entry[],
  { owner, member, format }: SignatureQuery,
  frames: readonly Frame[],
): Entry | undefined {
  const sameKey = entries.filter(
    (entry) => entry.member === member && entry.format === format && !entry.inherited,
  );
  // esbuild turns `Service` into `_Service`.
  const isNamed = (entry: Entry): boolean =>
    owner.name !== "" && [entry.owner, `_${entry.owner}`].includes(owner.name);
  if (member !== undefined) {
    const [named, rival] = sameKey.filter(isNamed);
    if (named && !rival) return named;
    // Some compilers' source maps leave out the code that applies decorators, so a trace's lines can mislead.
    const definition = sameKey.length > 0 ? definitionOf(owner) : undefined;
    if (definition) return entryAt(sameKey, definition);
  }

  const traced = member === undefined ? frames.slice(0, 1) : frames;
  const around = sameKey.filter(({ lines: [first, last] }) =>
    traced.some(({ line }) => line >= first && line <= last),
  );
  const { line, column } = frames[0]!;
  const isAtColumn = ({ lines, columns = [0, 0] }: Entry): boolean =>
    (line > lines[0] || column >= columns[0]) && (line < lines[1] || column < columns[1]);
  const [found, rival] = around.length > 1 ? around.filter(format ? isAtColumn : isNamed) : around;
  if (around.length === 0 || (found && !rival)) return found;
  const problem = `${frames[0]!.file}:${frames[0]!.line} has several ${format ? "formats" : "tools"} that cannot be told apart. Give each its own line.`;
  return { ...around[0]!, answer: { problem } };
}

function entryAt(entries: readonly Entry[], definition: Definition): Entry | undefined {
  return (require("./in-script") as typeof import("./in-script")).entryAt(entries, definition);
}

export interface Picked {
  readonly entry: Entry;
  readonly listed: ListedFile;
  /** The file that runs, or that a stack trace shows. */
  readonly file: string;
}

/** The entry of a class that was given as a format. It can be declared in any file. */
export function pickFormatClass(
  { files, outputs }: Manifest,
  { owner }: SignatureQuery,
  caller: string,
): Picked | undefined {
  const definition = definitionOf(owner);
  const candidates = Object.entries(files).flatMap(([file, listed]) =>
    listed.entries
      .filter(({ format }) => format === "class")
      .map((entry) => ({ entry, listed, file })),
  );
  const isNamed = ({ entry }: Picked): boolean => entry.owner === owner.name && !entry.hasNamesake;
  const file = definition?.file;
  if (file === undefined) {
    const [named, rival] = candidates.filter(
      (each) => isNamed(each) && each.file === each.listed.source,
    );
    const problem = `${named?.file} and ${rival?.file} both have a format of that name. Rename one, or write llm.format<${owner.name}>() in ${caller}.`;
    return rival ? { ...rival, entry: { ...rival.entry, answer: { problem } } } : named;
  }
  const own = candidates.filter((each) => (files[file] ? each.file : outputs[each.file]) === file);
  const entry =
    own.find(isNamed)?.entry ??
    (own.length > 0
      ? entryAt(
          own.map((each) => each.entry),
          definition!,
        )
      : undefined);
  return entry && { entry, listed: own[0]!.listed, file };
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
