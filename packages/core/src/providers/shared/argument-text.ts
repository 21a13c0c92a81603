import { comparable } from "../../schema/exact-numbers";
import { endOfValue, parseJson, ValueScanner } from "../../schema/json-text";

const EMPTY = /^\s*(\{\s*\}\s*)?$/;

export function isEmptyObject(text: string): boolean {
  return startsObject(text) && EMPTY.test(text);
}

export function startsObject(text: string): boolean {
  return /^\s*\{/.test(text);
}

/** Joins the fragments of one call's arguments, in time that is linear in their length. */
export class ArgumentText {
  /** Whether nothing but white space has come. */
  isBlank = true;
  /** Whether the JSON has closed. */
  isWhole = false;
  /** Whether it has closed as `{}`, which some servers send ahead of the real arguments. */
  isEmpty = false;
  #text = "";
  #scanner: ValueScanner | undefined;
  /** What has come since `takeDelta`. Undefined once the fragments may not add up to the arguments. */
  #delta: string | undefined = "";
  /** The text if a fragment that begins with all before it replaces them, as some servers mean it to. */
  #restarted: string | undefined;
  #isGarbled = false;
  /** What came after the JSON closed. */
  #tail = "";

  /** Whether the arguments stand, unless more fragments come. */
  get isSettled(): boolean {
    return this.isWhole && !this.isEmpty && this.#tail === "";
  }

  add(fragment: string): void {
    if (fragment === "") return;
    if (this.isEmpty && this.#tail === "" && startsObject(fragment)) this.#reset();
    if (this.isWhole) {
      this.#tail += this.#tail === "" ? fragment.trimStart() : fragment;
      return;
    }
    const before = this.#restarted ?? this.#text;
    if (!this.isBlank && fragment.length >= before.length && fragment.startsWith(before)) {
      this.#restarted = fragment;
      this.#delta = undefined;
    } else if (this.#restarted !== undefined) this.#restarted += fragment;
    this.isBlank &&= fragment.trim() === "";

    const end = this.#endIn(fragment);
    const piece = end === undefined ? fragment : fragment.slice(0, end);
    this.#text += piece;
    if (this.#delta !== undefined) this.#delta += piece;
    if (end === undefined) return;
    this.isWhole = true;
    this.isEmpty = EMPTY.test(this.#text);
    this.#tail = fragment.slice(end).trimStart();
  }

  /** Takes the whole arguments, which outrank the fragments unless they are empty. */
  replace(whole: string): void {
    const isEmpty = EMPTY.test(whole);
    if (isEmpty && (!this.isBlank || whole.trim() === "")) return;
    this.#reset();
    [this.#text, this.isBlank, this.isWhole, this.isEmpty] = [whole, false, true, isEmpty];
  }

  /** The text that has come since this was last asked, as far as it is sure. */
  takeDelta(): string {
    if (!this.#delta) return "";
    const delta = this.#delta;
    this.#delta = "";
    return delta;
  }

  /** @param isCut Whether the reply ended early, so that a fragment which parses may be only an inner object. */
  read(isCut: boolean): string {
    const [text, restarted] = [this.#text, this.#restarted];
    if (isCut && this.isEmpty) return "";
    if (restarted !== undefined && !isCut && parseJson(text) === undefined) return restarted;
    return this.#tail === "" || onlyRepeats(this.#tail, text) ? text : text + this.#tail;
  }

  /** Where in this fragment the JSON closes, if it does. */
  #endIn(fragment: string): number | undefined {
    const end = this.#isGarbled ? undefined : (this.#scanner ??= new ValueScanner()).scan(fragment);
    if (end === undefined || this.#restarted === undefined) return end;
    // Fragments that replace one another can balance their brackets by chance.
    this.#isGarbled = parseJson(this.#text + fragment.slice(0, end)) === undefined;
    if (this.#isGarbled) return undefined;
    this.#restarted = undefined;
    return end;
  }

  #reset(): void {
    this.#text = this.#tail = "";
    this.#scanner = this.#delta = this.#restarted = undefined;
    this.isWhole = this.isEmpty = this.#isGarbled = false;
    this.isBlank = true;
  }
}

function onlyRepeats(tail: string, json: string): boolean {
  const [text, original] = [tail.trimEnd(), comparable(json)];
  for (let start = 0, end; start < text.length; start = end) {
    end = endOfValue(text, start);
    if (end === undefined || comparable(text.slice(start, end)) !== original) return false;
  }
  return true;
}
