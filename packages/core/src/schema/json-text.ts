// A text shorter than this cannot nest deeply enough to trouble JSON.parse, so it is not scanned first.
const SCANNED_LENGTH = 1024 * 1024;
const MAX_PARSED_DEPTH = 1_000;

/** Finds where a list or object ends, in text that may come in pieces. It checks no syntax. */
export class ValueScanner {
  #depth = 0;
  #isInString = false;
  #isEscaped = false;

  /** The position in this piece after the value's end. Undefined if it goes on, or nests past `maxDepth`. */
  scan(text: string, start = 0, maxDepth = Infinity): number | undefined {
    for (let position = start; position < text.length && this.#depth <= maxDepth; position++) {
      const character = text[position];
      if (this.#isEscaped) this.#isEscaped = false;
      else if (character === '"') this.#isInString = !this.#isInString;
      else if (this.#isInString) this.#isEscaped = character === "\\";
      else if (character === "{" || character === "[") this.#depth++;
      else if ((character === "}" || character === "]") && --this.#depth === 0) return position + 1;
    }
    return undefined;
  }
}

/** Where the list or object that starts at `start` ends. Undefined if it does not, or nests past `maxDepth`. */
export function endOfValue(text: string, start: number, maxDepth = Infinity): number | undefined {
  return new ValueScanner().scan(text, start, maxDepth);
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
