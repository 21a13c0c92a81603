import { decode, encode } from "@jridgewell/sourcemap-codec";
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Edit } from "./edits";

export interface SourceMap {
  readonly sources: readonly string[];
  readonly sourceRoot?: string;
  readonly mappings: string;
}

export interface LinkedMap {
  readonly map: SourceMap;
  /** Where it is stored; undefined if it is inline. */
  readonly file: string | undefined;
}

const LINK = /(?<=\/\/# sourceMappingURL=)(\S[^\r\n]*?)(?=\s*$)/;
const INLINE_PREFIX = /^data:application\/json;[^,]*base64,/;

export function readSourceMap(script: string, text: string): LinkedMap | undefined {
  const link = LINK.exec(text)?.[1];
  if (link === undefined) return undefined;
  if (INLINE_PREFIX.test(link)) {
    const json = Buffer.from(link.replace(INLINE_PREFIX, ""), "base64").toString();
    return { map: JSON.parse(json) as SourceMap, file: undefined };
  }
  const url = new URL(link, pathToFileURL(script));
  const file = url.protocol === "file:" && existsSync(url) ? fileURLToPath(url) : undefined;
  return file === undefined
    ? undefined
    : { map: JSON.parse(readFileSync(file, "utf8")) as SourceMap, file };
}

export function withInlineMap(text: string, map: SourceMap): string {
  const encoded = Buffer.from(JSON.stringify(map)).toString("base64");
  return text.replace(LINK, (link) => INLINE_PREFIX.exec(link)![0] + encoded);
}

/** Moves the mappings that stand after an edit on its line. */
export function shiftSourceMap(map: SourceMap, text: string, edits: readonly Edit[]): SourceMap {
  const lines = decode(map.mappings);
  const lineStarts = [
    0,
    ...Array.from(
      text.matchAll(/\r\n?|[\n\u2028\u2029]/g),
      (match) => match.index + match[0].length,
    ),
  ];
  let line = lineStarts.length - 1;
  for (const edit of edits.toReversed()) {
    while (lineStarts[line]! > edit.start) line--;
    for (const segment of lines[line] ?? []) {
      if (segment[0] >= edit.end - lineStarts[line]!)
        segment[0] += edit.text.length - (edit.end - edit.start);
    }
  }
  return { ...map, mappings: encode(lines) };
}
