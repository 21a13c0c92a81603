import { dirname, relative, sep } from "node:path";
import { ts } from "../typescript";
import { StampWriter } from "./code";
import { locate } from "./locator";
import type { FilePlan } from "./plan";

/** A replacement within one line. No line ever moves, so source maps need only a column shift. */
export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

const OPEN = "/*toolscope{*/";
const CLOSE = "/*}toolscope*/";
const STAMP = /\/\*toolscope\{\*\/.*?\/\*\}toolscope\*\//g;

export function parse(file: string, text: string): ts.SourceFile {
  const options = {
    languageVersion: ts.ScriptTarget.Latest,
    jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
  };
  return ts.createSourceFile(file, text, options, true);
}

/**
 * The edits that carry out a plan, in place of any earlier stamps. Undefined if the file was not
 * compiled from the source that the plan came from.
 * @param moduleOf The file that another source has become.
 */
export function stampEdits(
  file: string,
  text: string,
  plan: FilePlan,
  moduleOf: (source: string) => string,
): Edit[] | undefined {
  const edits: Edit[] = [];
  const blanked = text.replace(STAMP, (stamp, start: number) => {
    edits.push({ start, end: start + stamp.length, text: "" });
    return " ".repeat(stamp.length);
  });
  const insert = (start: number, code: string): void =>
    void edits.push({ start, end: start, text: OPEN + code + CLOSE });
  const source = parse(file, blanked);
  const writer = new StampWriter(ts.isExternalModule(source), (other) =>
    relative(dirname(file), moduleOf(other))
      .replaceAll(sep, "/")
      .replace(/^(?!\.\.\/)/, "./"),
  );

  for (const site of plan.sites) {
    const node = locate(source, site.locator);
    if (!node) return undefined;
    insert(...writer.site(node, site));
  }
  const footer = writer.footer(plan.hiddenExports);
  if (footer) insert(source.statements.end, footer);
  return edits.sort((a, b) => a.start - b.start || a.end - b.end);
}

export function applyEdits(text: string, edits: readonly Edit[]): string {
  const pieces = edits.map(
    (edit, index) => text.slice(edits[index - 1]?.end ?? 0, edit.start) + edit.text,
  );
  return pieces.join("") + text.slice(edits.at(-1)?.end ?? 0);
}

export function staleOutputMessage(output: string): string {
  return `${relative(process.cwd(), output)} does not match its source. Compile again, with a target of ES2015 or later and no minifier.`;
}
