import type { ParsedTokenInfo, Tokenizer } from "@streamparser/json" with {
  "resolution-mode": "require",
};
import { MAX_DEPTH } from "../schema/parse-arguments";

type Members = Record<string, unknown>;

/** A list or object that is still open. */
interface Container {
  /** The members that are complete. They are frozen, so every partial can share them. */
  readonly members: unknown[] | Members;
  /** In an object, the key whose value comes next. */
  key?: string | undefined;
}

const NO_KEYS: ReadonlySet<string> = new Set();

/**
 * Reads a JSON object as it arrives, each character once. Prose around it is passed over, and so is
 * all that follows a fault. Nothing is validated.
 */
export class PartialJson {
  // Loaded here, since most programs never need it.
  readonly #library = require("@streamparser/json") as typeof import("@streamparser/json");
  readonly #open: Container[] = [];
  #tokenizer: Tokenizer | undefined;
  /** Whether the text so far ends in a brace that may yet turn out to be prose. */
  #mayBeStarting = false;
  #unfinishedString: string | undefined;
  #whole: unknown;
  #isOver = false;

  /** @param absentIfNull The keys to leave out where their value is null. */
  constructor(private readonly absentIfNull = NO_KEYS) {}

  write(delta: string): void {
    if (this.#isOver) return;
    if (this.#tokenizer) return this.#tokenizer.write(delta);

    const text = this.#mayBeStarting ? `{${delta}` : delta;
    const start = /\{\s*(["}]|$)/.exec(text);
    this.#mayBeStarting = start?.[1] === "";
    if (!start?.[1]) return;
    this.#tokenizer = new this.#library.Tokenizer({ emitPartialTokens: true });
    this.#tokenizer.onToken = (token): void => this.#take(token);
    this.#tokenizer.onError = (): void => void (this.#isOver = true);
    this.#tokenizer.write(text.slice(start.index));
  }

  /**
   * A new, frozen object with all that has come, or undefined if none has begun. Only the open
   * lists and objects are copied. An unfinished string is included, but not an unfinished number.
   */
  snapshot(): Readonly<Members> | undefined {
    if (this.#open.length === 0)
      return this.#whole || this.#mayBeStarting
        ? Object.freeze({ ...(this.#whole as Members) })
        : undefined;
    let value: unknown = this.#unfinishedString;
    for (let depth = this.#open.length - 1; depth >= 0; depth--) {
      const { members, key } = this.#open[depth]!;
      if (Array.isArray(members)) value = members.concat(value === undefined ? [] : [value]);
      else value = this.#set({ ...members }, key, value);
      Object.freeze(value);
    }
    return value as Members;
  }

  #take({ token, value, partial }: ParsedTokenInfo): void {
    const { TokenType } = this.#library;
    if (this.#isOver || token === TokenType.COLON || token === TokenType.COMMA) return;
    const parent = this.#open.at(-1);
    const isKey =
      token === TokenType.STRING && parent!.key === undefined && !Array.isArray(parent!.members);
    this.#unfinishedString =
      partial && token === TokenType.STRING && !isKey ? (value as string) : undefined;
    if (partial) return;

    if (isKey) parent!.key = value as string;
    else if (token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) {
      // V8 unboxes a list that has held only numbers, and would box each again to freeze a copy.
      this.#open.push({ members: token === TokenType.LEFT_BRACE ? {} : [null].slice(1) });
      this.#isOver = this.#open.length > MAX_DEPTH;
    } else if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) {
      this.#add(Object.freeze(this.#open.pop()!.members));
    } else this.#add(value);
  }

  #add(value: unknown): void {
    const parent = this.#open.at(-1);
    if (!parent) [this.#whole, this.#isOver] = [value, true];
    else if (Array.isArray(parent.members)) parent.members.push(value);
    else {
      this.#set(parent.members, parent.key, value);
      parent.key = undefined;
    }
  }

  #set(members: Members, key: string | undefined, value: unknown): Members {
    if (key === undefined || key === "__proto__" || value === undefined) return members;
    if (value !== null || !this.absentIfNull.has(key)) members[key] = value;
    return members;
  }
}
