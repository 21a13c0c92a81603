import { parse } from "../stamp/edits";
import { locate, type Locator } from "../stamp/locator";

/** The entry whose class is the innermost one around a position in compiled code. */
export function entryAt<Entry extends { readonly locator: Locator }>(
  entries: readonly Entry[],
  { script, line, column }: { script: string; line: number; column: number },
): Entry | undefined {
  const source = parse("script.js", script);
  const position = source.getLineStarts()[line]! + column;
  return entries.findLast(({ locator }) => {
    const node = locate(source, locator);
    return node !== undefined && node.getStart() <= position && position < node.end;
  });
}
