import { ts } from "../typescript";
import { splitDocstring } from "./docstring";
import { CONSTRAINT_TAGS } from "./tags";

export interface Tag {
  readonly name: string;
  readonly value: string;
}

/** What a comment says of one value. */
export interface ValueDocs {
  readonly text: string;
  readonly tags: readonly Tag[];
}

export interface Docs extends ValueDocs {
  /** By parameter name, or by a path such as `options.limit`. */
  readonly parameters: ReadonlyMap<string, ValueDocs>;
}

export const NO_DOCS: Docs = { text: "", tags: [], parameters: new Map() };

/** Whether a comment has the tag that keeps a value from the model. */
export function isHidden(docs: ValueDocs | undefined): boolean {
  return docs?.tags.some(({ name }) => name === "hidden") ?? false;
}

/**
 * The JSDoc of a declaration. The checker's own reader misses a comment that follows a decorator
 * or shares a line with the opening brace.
 */
export function docsOf(node: ts.Node): Docs | undefined {
  const { text, hasNoDefaultLib } = node.getSourceFile();
  if (hasNoDefaultLib) return undefined;
  const modifiers = ts.canHaveModifiers(node) ? (node.modifiers ?? []) : [];
  const comments = [node.pos, ...modifiers.map(({ end }) => end)].flatMap((position) => {
    const sameLine = ts.getTrailingCommentRanges(text, position) ?? [];
    // In `a: string; /** Of a. */` and a line break, the comment is not about what follows.
    const endsPreviousLine =
      /[;,}]/.test(text.charAt(position - 1)) &&
      /^\s*?[\r\n]/.test(text.slice(sameLine.at(-1)?.end ?? position));
    return [
      ...(endsPreviousLine ? [] : sameLine),
      ...(ts.getLeadingCommentRanges(text, position) ?? []),
    ];
  });
  const comment = comments
    .map(({ pos, end }) => text.slice(pos, end))
    .findLast((raw) => /^\/\*\*[^/]/.test(raw));
  return comment === undefined ? undefined : parseComment(comment);
}

// At the start of a line any tag counts, but not `@types/node` or `@Get()`. Within a line, "@" is
// more often an address or a handle.
const TAG_START = new RegExp(
  `^[ \\t]*(?=@[a-z][\\w-]*(?:[\\s:{]|$))|[ \\t]+(?=@(?:param|returns?|hidden|min|max|${CONSTRAINT_TAGS.join("|")})(?![\\w-]))`,
  "im",
);
// Stands for "@" inside code, where it starts no tag.
const HIDDEN_AT = "\uE000";
// JSDoc's `{type} [name=default] - text`, and Epydoc's `name: text`.
const PARAMETER =
  /^(?:\{.*?\}\s+)?(?:\[([^\]=\s]+)[^\]]*\]|(?:\.{3}|\*{1,2})?([^\s:]+))\s*(?:[-:–](?=\s|$)|:)?\s*(.*)$/s;

function parseComment(comment: string): Docs {
  const masked = stripDecoration(comment).replace(/```.*?```|`[^`\n]*`/gs, (code) =>
    code.replaceAll("@", HIDDEN_AT),
  );
  // The first line keeps a comment that opens with a tag from having that tag as its prose.
  const [prose = "", ...blocks] = `.\n${masked}`
    .split(TAG_START)
    .map((block) => block.replaceAll(HIDDEN_AT, "@"));
  const { text, parameters: pasted } = splitDocstring(prose.slice(2));
  const parameters = new Map<string, ValueDocs>();
  for (const [name, description] of pasted)
    parameters.set(name, { text: tidy(description), tags: [] });

  const tags: Tag[] = [];
  // Constraint tags after a @param belong to that parameter.
  let current = tags;
  for (const block of blocks) {
    const [, name = "", value = ""] = /^@([\w-]+):?\s*(.*)$/s.exec(block.trim()) ?? [];
    const parameter = /^(param|arg|argument|keyword)$/.test(name) ? PARAMETER.exec(value) : null;
    if (parameter) {
      current = [];
      const description = tidy(parameter[3]!.replace(/[ \t]*\n[ \t]*/g, "\n"));
      parameters.set(parameter[1] ?? parameter[2]!, { text: description, tags: current });
    } else current.push({ name, value });
  }
  const more = blocks.flatMap(
    (block) => /^@(?:description|summary|remarks)\s(.*)/s.exec(block.trim())?.[1] ?? [],
  );
  return { text: [text, ...more].map(tidy).filter(Boolean).join("\n\n"), tags, parameters };
}

function stripDecoration(comment: string): string {
  const [first = "", ...rest] = comment
    .slice(3)
    .replace(/\*+\/$/, "")
    .split(/\r\n?|\n/);
  const starred = rest.every((line) => /^\s*(\*|$)/.test(line));
  const lines = rest.map((line) => (starred ? line.replace(/^\s*\*?/, "") : line).trimEnd());
  const margin = Math.min(...lines.filter(Boolean).map((line) => line.search(/\S/)));
  return [first.trim(), ...lines.map((line) => line.slice(margin))]
    .join("\n")
    .replaceAll('"""', "")
    .trim();
}

function tidy(text: string): string {
  return text
    .replace(
      /\{@link(?:code|plain)?\s+([^\s|}]+)[\s|]*([^}]*)\}/g,
      (_link, target: string, label: string) => label || target,
    )
    .trim();
}
