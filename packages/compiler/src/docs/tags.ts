import type { Tag } from "./comment";
import { constrain, type Draft } from "../extract/draft";

const NUMERIC_TAGS = [
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "multipleOf",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "minProperties",
  "maxProperties",
];

export const CONSTRAINT_TAGS = [...NUMERIC_TAGS, "pattern", "format", "integer", "uniqueItems"];

/** Adds a constraint tag to a schema. Returns what is wrong with the tag, if anything. */
export function applyTag(schema: Draft, tag: Tag): string | undefined {
  const isInteger = /^(TJS-type|asType|type)$/.test(tag.name) && /^integer\b/.test(tag.value);
  const written = isInteger
    ? "integer"
    : tag.name
        .toLowerCase()
        .replace(/^tjs-/, "")
        .replace(/^m(in|ax)$/, "$&imum");
  const name = CONSTRAINT_TAGS.find((known) => known.toLowerCase() === written);
  if (name === undefined) return undefined;

  const text = tag.value.split("\n")[0]!.trim();
  const word = text.split(/\s/)[0]!;
  let value: unknown = word;
  if (NUMERIC_TAGS.includes(name)) {
    value = Number(word.replaceAll("_", "") || Number.NaN);
    if (!Number.isFinite(value)) return `@${name} is followed by "${word}". Give it a number.`;
  } else if (name === "pattern") {
    value = text.replace(/^\/(\^.*|.*\$)\/$/, "$1");
    try {
      RegExp(value as string, "u");
    } catch (error) {
      return `@pattern does not compile (${(error as Error).message}). Correct it; it runs with the u flag.`;
    }
  } else if (name === "format") {
    if (word === "") return "@format has no value. Name a format, such as email or date.";
  } else if (word === "false") return undefined;
  else value = true;

  return constrain(schema, name, value, { orItems: true })
    ? undefined
    : `@${name} does not apply to this type. Remove it, or change the type.`;
}
