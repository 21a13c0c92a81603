import { isRecord } from "../schema/json-schema";

const VALUE_START = /(\[\s*)?\{\s*["}]/g;
const FENCE = /^[ \t]*```json\b/im;

/**
 * The JSON object that a reply gives as its answer. Prose and a code fence around it are passed
 * over. A part of a larger value, such as one item of a list, is never taken for the answer.
 * @param texts The reply's text parts.
 */
export function findJsonObject(texts: readonly string[]): string | undefined {
  const joined = texts.join("");
  const whole = parse(joined);
  if (whole !== undefined) return isRecord(whole) ? joined : undefined;
  // An answer given through the answer tool is a part of its own.
  const part = texts.length > 1 ? texts.find((text) => isRecord(parse(text))) : undefined;
  if (part !== undefined) return part;

  VALUE_START.lastIndex = Math.max(joined.search(FENCE), 0);
  for (let start; (start = VALUE_START.exec(joined));) {
    const end = endOfValue(joined, start.index);
    if (end === undefined) return undefined;
    const candidate = joined.slice(start.index, end);
    const value = parse(candidate);
    if (value !== undefined) return isRecord(value) ? candidate : undefined;
    VALUE_START.lastIndex = end;
  }
  return undefined;
}

function endOfValue(text: string, start: number): number | undefined {
  let depth = 0;
  let isInString = false;
  for (let position = start; position < text.length; position++) {
    const character = text[position];
    if (character === '"') isInString = !isInString;
    else if (isInString) position += character === "\\" ? 1 : 0;
    else if (character === "{" || character === "[") depth++;
    else if ((character === "}" || character === "]") && --depth === 0) return position + 1;
  }
  return undefined;
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
