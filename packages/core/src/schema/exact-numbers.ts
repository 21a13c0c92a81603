// JSON.parse rounds a huge number, and before Node 21 shows no one its source text. So where the text
// matters, such a number is read as a marked string, and is written back as it came.
import { canonicalJson } from "./canonical";
import { parseJson } from "./json-text";

// Random, so that no model can write a string which passes for a number.
const MARK = `number-${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}([-+.\\deE]+)"`, "g");
const TOKEN = /\\.|"|-?\d[-+.\deE]*/g;

/** Whether a number lies where a double no longer holds every integer. */
export function isHuge(value: unknown): value is number {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

function holdsHuge(value: unknown): boolean {
  const unseen = [value];
  while (unseen.length > 0) {
    const next = unseen.pop();
    if (isHuge(next)) return true;
    if (typeof next === "object" && next !== null)
      for (const member of Object.values(next)) unseen.push(member);
  }
  return false;
}

/** As `parseJson`, but each huge number is a marked string that keeps its text. */
export function parseExact(text: string): unknown {
  const value = parseJson(text);
  if (!holdsHuge(value)) return value;
  let isInString = false;
  return JSON.parse(
    text.replace(TOKEN, (token) => {
      if (token === '"') isInString = !isInString;
      return !isInString && isHuge(Number(token)) ? `"${MARK}${token}"` : token;
    }),
  );
}

/** Turns the marked strings in a JSON text back into the numbers that they were. */
export function withLiterals(json: string): string {
  return json.includes(MARK) ? json.replace(MARKED, "$1") : json;
}

/** Writes marked numbers as they came, and other huge ones with an exponent, which reads back as the same. */
export function stringifyExact(value: unknown): string {
  return withLiterals(
    JSON.stringify(value, (_key, member: unknown) =>
      isHuge(member) ? MARK + member.toExponential() : member,
    ),
  );
}

/**
 * Whether this is a marked number that a double does not stand for. Plain digits claim to be exact, so
 * they always count. With an exponent, it counts if the double gives back other digits.
 */
export function isRounded(value: unknown): boolean {
  if (typeof value !== "string" || !value.startsWith(MARK)) return false;
  const literal = value.slice(MARK.length);
  return !/e/i.test(literal) || digitsOf(literal) !== digitsOf(Number(literal).toExponential());
}

function digitsOf(literal: string): string {
  return /[1-9](\d*[1-9])?/.exec(literal.split(/e/i)[0]!.replace(".", ""))?.[0] ?? "";
}

/** Text that is the same for two JSON texts of one value. Any other text is given back. */
export function comparable(json: string): string {
  try {
    const value = parseExact(json);
    return value === undefined ? json : canonicalJson(value);
  } catch {
    // The value is nested too deeply to write again, so its text is compared as it is.
    return json;
  }
}

/** A parsed JSON text, whose members can be written again without rounding. */
export class JsonSource {
  #exactForms: Map<unknown, unknown> | undefined;

  constructor(
    private readonly text: string,
    private readonly root: unknown,
  ) {}

  /** A member's JSON. A string is taken to be JSON already, and what is absent gives "". */
  textOf(member: unknown): string {
    if (typeof member === "string") return member;
    if (member == null) return "";
    if (!holdsHuge(member)) return JSON.stringify(member);
    return stringifyExact((this.#exactForms ??= this.#pairUp()).get(member) ?? member);
  }

  #pairUp(): Map<unknown, unknown> {
    const forms = new Map<unknown, unknown>([[this.root, parseExact(this.text)]]);
    // A Map's iterator also visits the entries that are added on the way.
    for (const [parsed, exact] of forms)
      for (const [key, member] of Object.entries(parsed as object))
        if (typeof member === "object" && member !== null)
          forms.set(member, Reflect.get(exact as object, key));
    return forms;
  }
}
