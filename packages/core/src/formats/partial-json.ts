import type { ParsedTokenInfo, Tokenizer } from "@streamparser/json" with {
  "resolution-mode": "require",
};
import { MAX_DEPTH } from "../schema/parse-arguments";

type Members = Record<string, unknown>;

/** A list or object that is still open. */
interface Container {
  /** The members that are complete. They are frozen, so every partial can share them. */
  readonly values: unknown[];
  /** In an object, their keys, and last the one whose value comes next. */
  readonly keys: string[] | undefined;
}

// Each partial copies the open containers, so a model that never ends a list would cost quadratic
// time. V8 also copies a list far more slowly once it passes 16,384 items.
const MAX_COPIED_PER_DELTA = 16_000;
const COPIED_PER_CHARACTER = 16;
const COST_OF_A_KEY = 16;
const MAX_VALUES = 1_000_000;

/**
 * Reads a JSON object as it arrives, each character once. Prose around it is passed over, and so is
 * all that follows a fault. Nothing is validated.
 */
export class PartialJson {
  /** Whether the object has closed, or a fault has ended the reading. */
  isOver = false;
  // Loaded here, since most programs never need it.
  readonly #library = require("@streamparser/json") as typeof import("@streamparser/json");
  readonly #open: Container[] = [];
  #tokenizer: Tokenizer | undefined;
  /** Whether the text so far ends in a brace that may yet turn out to be prose. */
  #mayBeStarting = false;
  #unfinishedString: string | undefined;
  #whole: unknown;
  #charactersSinceCopy = 0;
  #valueCount = 0;

  /** @param absentIfNull The keys to leave out where their value is null. */
  constructor(private readonly absentIfNull?: ReadonlySet<string>) {}

  write(delta: string): void {
    if (this.isOver) return;
    this.#charactersSinceCopy += delta.length;
    if (this.#tokenizer) return this.#tokenizer.write(delta);

    const text = this.#mayBeStarting ? `{${delta}` : delta;
    const start = /\{\s*(["}]|$)/.exec(text);
    this.#mayBeStarting = start?.[1] === "";
    if (!start?.[1]) return;
    this.#tokenizer = new this.#library.Tokenizer({ emitPartialTokens: true });
    this.#tokenizer.onToken = (token): void => this.#take(token);
    this.#tokenizer.onError = (): void => void (this.isOver = true);
    this.#tokenizer.write(text.slice(start.index));
  }

  /**
   * A new, frozen object with all that has come, or undefined if none has begun or it is too
   * soon for another large copy. An unfinished string is included, but not an unfinished number.
   */
  snapshot(): Readonly<Members> | undefined {
    if (this.#open.length === 0)
      return this.#whole || this.#mayBeStarting
        ? Object.freeze({ ...(this.#whole as Members) })
        : undefined;
    const cost = this.#open.reduce(
      (sum, { values, keys }) => sum + values.length * (keys ? COST_OF_A_KEY : 1),
      0,
    );
    if (cost > Math.max(MAX_COPIED_PER_DELTA, this.#charactersSinceCopy * COPIED_PER_CHARACTER))
      return undefined;
    this.#charactersSinceCopy = 0;
    return this.#open.reduceRight<unknown>(
      (last, container) => this.#copy(container, last),
      this.#unfinishedString,
    ) as Members;
  }

  #take({ token, value, partial }: ParsedTokenInfo): void {
    const { TokenType } = this.#library;
    if (this.isOver || token === TokenType.COLON || token === TokenType.COMMA) return;
    const parent = this.#open.at(-1);
    const isKey = token === TokenType.STRING && parent!.keys?.length === parent!.values.length;
    this.#unfinishedString =
      partial && token === TokenType.STRING && !isKey ? (value as string) : undefined;
    if (partial) return;

    if (isKey) parent!.keys!.push(value as string);
    else if (token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) {
      // V8 unboxes a list that has held only numbers, and would box each again to freeze a copy.
      this.#open.push({
        values: [null].slice(1),
        keys: token === TokenType.LEFT_BRACE ? [] : undefined,
      });
      this.isOver = this.#open.length > MAX_DEPTH;
    } else if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) {
      this.#add(this.#copy(this.#open.pop()!, undefined));
    } else this.#add(value);
  }

  #add(value: unknown): void {
    this.isOver ||= ++this.#valueCount > MAX_VALUES;
    const parent = this.#open.at(-1);
    if (!parent) [this.#whole, this.isOver] = [value, true];
    else if (parent.keys?.length !== parent.values.length) parent.values.push(value);
  }

  /** @param last The member that is still arriving, if there is one. */
  #copy({ values, keys }: Container, last: unknown): object {
    if (!keys) return Object.freeze(values.concat(last === undefined ? [] : [last]));
    const members: Members = {};
    for (let index = 0; index < keys.length; index++) {
      const [key, value] = [keys[index]!, index < values.length ? values[index] : last];
      if (key === "__proto__" || value === undefined) continue;
      if (value !== null || !this.absentIfNull?.has(key)) members[key] = value;
    }
    return Object.freeze(members);
  }
}
