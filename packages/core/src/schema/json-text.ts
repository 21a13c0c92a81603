// Below this, no text can nest deeply enough to matter to JSON.parse.
const SCANNED_LENGTH = 1024 * 1024;
const MAX_PARSED_DEPTH = 1_000;

/** Where the list or object that starts at `start` ends. Undefined if it does not, or nests past `maxDepth`. */
export function endOfValue(text: string, start: number, maxDepth = Infinity): number | undefined {
  let depth = 0;
  let isInString = false;
  for (let position = start; position < text.length && depth <= maxDepth; position++) {
    const character = text[position];
    if (character === '"') isInString = !isInString;
    else if (isInString) position += character === "\\" ? 1 : 0;
    else if (character === "{" || character === "[") depth++;
    else if ((character === "}" || character === "]") && --depth === 0) return position + 1;
  }
  return undefined;
}

/** Undefined if the text is not JSON, or is so deep that building it could use up the heap. */
export function parseJson(text: string): unknown {
  if (
    text.length > SCANNED_LENGTH &&
    /^\s*[[{]/.test(text) &&
    !endOfValue(text, 0, MAX_PARSED_DEPTH)
  )
    return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
