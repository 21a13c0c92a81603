import type { Signature } from "toolscope";
import type { Site } from "../extract/sites";
import { ts } from "../typescript";
import { locate, type SiteNode } from "./locator";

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
  return ts.createSourceFile(
    file,
    text,
    { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode: ts.JSDocParsingMode.ParseNone },
    true,
  );
}

/**
 * The edits that put each site's signatures into a file, in place of any earlier stamps.
 * Undefined if the file was not compiled from the source that the sites came from.
 */
export function stampEdits(file: string, text: string, sites: readonly Site[]): Edit[] | undefined {
  const edits: Edit[] = [];
  const blanked = text.replace(STAMP, (stamp, start: number) => {
    edits.push({ start, end: start + stamp.length, text: "" });
    return " ".repeat(stamp.length);
  });
  const source = parse(file, blanked);
  for (const site of sites) {
    const node = locate(source, site.locator);
    if (!node) return undefined;
    const [start, code] = stampFor(node, site);
    edits.push({ start, end: start, text: OPEN + code + CLOSE });
  }
  return edits.sort((a, b) => a.start - b.start || a.end - b.end);
}

export function applyEdits(text: string, edits: readonly Edit[]): string {
  const pieces = edits.map(
    (edit, index) => text.slice(edits[index - 1]?.end ?? 0, edit.start) + edit.text,
  );
  return pieces.join("") + text.slice(edits.at(-1)?.end ?? 0);
}

function stampFor(node: SiteNode, { tools }: Site): [position: number, code: string] {
  const signatures = tools.map(({ outcome }) => (outcome as { signature: Signature }).signature);
  if (ts.isCallExpression(node)) {
    const options = node.arguments.length === 1 ? ",void 0" : "";
    return [node.arguments.at(-1)!.end, `${options},${toCode(signatures[0])}`];
  }
  // A method runs only when asked, so start-up pays nothing for tools that are not used.
  const cases = tools.map(
    ({ member }, index) => `case ${quote(member!)}:return ${toCode(signatures[index])};`,
  );
  return [
    node.members.pos,
    `static "toolscope:signature"(member){switch(member){${cases.join("")}}}`,
  ];
}

/** Through JSON.parse, because in an object literal the key "__proto__" would not be data. */
function toCode(value: unknown): string {
  return `JSON.parse(${quote(JSON.stringify(value))})`;
}

/** A string literal in which users' text cannot end the line, the stamp or a script element. */
function quote(text: string): string {
  const escaped = text
    .replace(/[\\']/g, "\\$&")
    .replace(
      /[*<\n\r\u2028\u2029]|#(?= source)/g,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
  return `'${escaped}'`;
}
