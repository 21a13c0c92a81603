import type { Text } from "../messages/content";
import { comparable } from "../schema/exact-numbers";
import { isRecord } from "../schema/json-schema";
import { endOfValue, parseJson } from "../schema/json-text";

const VALUE_START = /(\[\s*)?\{\s*["}]/g;
// JSON has no line that starts with a backtick, so this cannot cut a value.
const FENCE = /^[ \t]*```(?:json\b)?/im;

interface Candidate {
  readonly json: string;
  /** Undefined if it only starts as JSON does. */
  readonly value: unknown;
  /** Whether it fills a part or a code fence. */
  readonly standsAlone: boolean;
}

/**
 * The different values that a reply may mean as its answer, with the latest last. They are those that
 * resemble one, if any does. A part of a larger value, such as one item of a list, is never among them.
 * @param keys Those of the answer's schema.
 */
export function findJson(parts: readonly Text[], keys: readonly string[]): string[] {
  const texts = parts.map(({ text }) => text);
  const joined = texts.join("");
  if (parseJson(joined) !== undefined) return [joined];
  // An answer given through the answer tool is a part of its own.
  const hasOwnPart = texts.length > 1 && texts.some((text) => isRecord(parseJson(text)));
  const all = (hasOwnPart ? texts : [joined]).flatMap(candidatesIn);

  // Broken JSON still counts as a candidate, so that a draft before it is not taken for the answer.
  const resembling = all.filter(({ json, value }) =>
    value === undefined
      ? keys.includes(/^\{\s*"([^"]*)"/.exec(json)?.[1] ?? "")
      : isRecord(value) && keys.some((key) => Object.hasOwn(value, key)),
  );
  const valid = all.filter(({ value }) => value !== undefined);
  const best = [resembling, valid.filter(({ standsAlone }) => standsAlone), valid].find((some) =>
    some.some(({ value }) => value !== undefined),
  );
  const distinct = new Map<string, string>();
  for (const { json } of best ?? []) {
    const key = best!.length > 1 ? comparable(json) : "";
    distinct.delete(key);
    distinct.set(key, json);
  }
  return [...distinct.values()];
}

function candidatesIn(text: string): Candidate[] {
  const pieces = text.split(FENCE);
  return pieces.flatMap((json, index) => {
    const isFenced = index % 2 === 1;
    const value = isFenced || pieces.length === 1 ? parseJson(json) : undefined;
    return (isFenced ? value !== undefined : isRecord(value))
      ? { json, value, standsAlone: true }
      : valuesIn(json);
  });
}

function valuesIn(text: string): Candidate[] {
  const values: Candidate[] = [];
  VALUE_START.lastIndex = 0;
  for (let start; (start = VALUE_START.exec(text));) {
    VALUE_START.lastIndex = endOfValue(text, start.index) ?? text.length;
    const json = text.slice(start.index, VALUE_START.lastIndex);
    values.push({ json, value: parseJson(json), standsAlone: false });
  }
  return values;
}
