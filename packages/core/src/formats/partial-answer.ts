import { UsageError } from "../errors";
import type { AssistantPart } from "../messages/content";
import type { AnswerSchema } from "./answer-schema";
import { END_OF_THINKING, finalTexts } from "./drafts";
import { findJson } from "./find-json";
import { type Format, partsOf } from "./format";
import { PartialJson } from "./partial-json";

/**
 * An answer that is still arriving. Any field may be missing, a string may be unfinished, and
 * everything is as JSON has it: a class is a plain object and a `Date` is a string.
 */
export type DeepPartial<Value> = Value extends string | Date | URL
  ? string
  : Value extends bigint
    ? string | number
    : Value extends number | boolean | null | undefined
      ? Value
      : Value extends ReadonlyMap<unknown, infer Item>
        ? { readonly [key: string]: DeepPartial<Item> | undefined }
        : Value extends readonly (infer Item)[] | ReadonlySet<infer Item>
          ? readonly DeepPartial<Item>[]
          : Value extends object
            ? {
                readonly [
                  Key in keyof Value as Value[Key] extends Function ? never : Key
                ]?: DeepPartial<Value[Key]>;
              }
            : unknown;

const OPENING_FENCE = /^```(json)?\s*/i;
const START_OF_FENCE = /^(`{0,2}|```(j|js|jso|json)?\s*)$/i;
const LONGEST_TAG = "</thinking>".length;

/**
 * Takes a reply's text piece by piece, and gives the answer so far, or undefined if none has begun.
 * It follows JSON that opens a part or comes straight after thinking. JSON that follows prose may be
 * a draft in thinking that has no opening tag, so it waits for the reply's end.
 */
export class PartialAnswer {
  readonly #schema: AnswerSchema;
  #state: "start" | "prose" | "commentary" | "json" = "start";
  /** At the start, what may be a code fence. In prose, what may be the start of a tag. */
  #carried = "";
  #json: PartialJson | undefined;
  #followed = "";

  constructor(subject: string, format: Format | undefined) {
    const schema = format && partsOf(format).schema?.();
    if (!schema) {
      throw new UsageError(
        `${subject} needs a JSON format, and this call has ${format ? "an output parser" : "none"}. Give the call a class or llm.format<T>() as its format, or read the text.`,
      );
    }
    this.#schema = schema;
  }

  startPart(isCommentary: boolean | undefined): void {
    this.#carried = "";
    // A thought may come in the middle of the JSON.
    this.#state = isCommentary ? "commentary" : this.#json?.isOver === false ? "json" : "start";
  }

  read(delta: string): unknown {
    if (this.#state === "json") return this.#follow(delta);
    if (this.#state === "commentary") return undefined;
    for (let text = this.#carried + delta; ;) {
      if (this.#state === "start") {
        text = text.trimStart();
        const rest = text.replace(OPENING_FENCE, "");
        if (rest.startsWith("{")) return this.#begin(rest);
        this.#carried = text.slice(0, LONGEST_TAG);
        if (START_OF_FENCE.test(text)) return undefined;
        this.#state = "prose";
      }
      const tag = END_OF_THINKING.exec(text);
      this.#carried = text.slice(-LONGEST_TAG);
      if (!tag) return undefined;
      [this.#state, text] = ["start", text.slice(tag.index + tag[0].length)];
    }
  }

  /** For a reply that ended normally: its answer, if that is not what has been followed. */
  finish(content: readonly AssistantPart[]): unknown {
    const texts = finalTexts(content);
    const json = findJson(texts, Object.keys(this.#schema.wire.properties ?? {}))
      .at(-1)
      ?.trim();
    return json === undefined || this.#followed.startsWith(json) ? undefined : this.#begin(json);
  }

  #begin(text: string): unknown {
    this.#state = "json";
    this.#json = new PartialJson(this.#schema.absentIfNull);
    this.#followed = "";
    return this.#follow(text);
  }

  #follow(delta: string): unknown {
    this.#followed += delta;
    this.#json!.write(delta);
    const partial = this.#json!.snapshot();
    return this.#schema.isWrapped ? partial?.output : partial;
  }
}
