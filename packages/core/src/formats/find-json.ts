import { isRecord } from "../schema/json-schema";
import { endOfValue, parseJson } from "../schema/json-text";

const VALUE_START = /(\[\s*)?\{\s*["}]/g;
// JSON has no line that starts with a backtick, so this cannot cut a value.
const FENCE = /^[ \t]*```(?:json\b)?/im;

/**
 * The JSON that a reply gives as its answer: the first value that resembles one, in a code fence if
 * there is any. A part of a larger value, such as one item of a list, is never taken for it.
 * @param texts The reply's text parts.
 * @param keys Those of the answer's schema.
 */
export function findJson(texts: readonly string[], keys: readonly string[]): string | undefined {
  const joined = texts.join("");
  if (parseJson(joined) !== undefined) return joined;
  // An answer given through the answer tool is a part of its own.
  const part = texts.length > 1 ? texts.find((text) => isRecord(parseJson(text))) : undefined;
  if (part !== undefined) return part;

  const fenced = joined
    .split(FENCE)
    .filter((piece, index) => index % 2 === 1 && parseJson(piece) !== undefined);
  const candidates = [...fenced, ...valuesIn(joined)];
  const resembles = (value: unknown): boolean =>
    isRecord(value) && keys.some((key) => Object.hasOwn(value, key));
  return candidates.find((json) => resembles(parseJson(json))) ?? candidates[0];
}

function valuesIn(text: string): string[] {
  const values: string[] = [];
  VALUE_START.lastIndex = 0;
  for (let start; (start = VALUE_START.exec(text));) {
    const end = endOfValue(text, start.index);
    if (end === undefined) break;
    const candidate = text.slice(start.index, end);
    if (parseJson(candidate) !== undefined) values.push(candidate);
    VALUE_START.lastIndex = end;
  }
  return values;
}
