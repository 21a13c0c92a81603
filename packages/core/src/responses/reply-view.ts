import { finalTexts } from "../formats/drafts";
import type { Format } from "../formats/format";
import { type DeepPartial, PartialAnswer } from "../formats/partial-answer";
import type { FinishReason } from "../messages/chunks";
import type { AssistantPart, Text, Thought } from "../messages/content";
import { type Conversation, type ModelHandle, nextModel } from "./conversation";

export const CONVERSATION = Symbol("conversation");
export const ANSWER = Symbol("answer");

/** The responses that an output parser is reading. Their text is only the final answer's. */
export const beingParsed = new WeakSet<object>();

export const THOUGHT_HEADING = "**Thinking:**\n  ";

export function callHeading(name: string): string {
  return `**ToolCall (${name}):** `;
}

export function indentThought(text: string): string {
  return text.replaceAll("\n", "\n  ");
}

/** The ways to read a reply's parts, which both kinds of response share. */
export abstract class ReplyView<Answer> {
  /** This reply's parts, in order. */
  abstract readonly content: readonly AssistantPart[];

  /** The call's format, in the mode that was used, or null. */
  abstract readonly format: Format<Answer> | null;
  abstract readonly finishReason: FinishReason | null;
  protected abstract readonly [CONVERSATION]: Conversation;

  /** The model that `resume` would ask: that of `llm.withModel`, or else the one that answered. */
  get model(): ModelHandle {
    return this[CONVERSATION].toModel(nextModel(this[CONVERSATION]));
  }

  /** The params that the request was made with. */
  get params(): ModelHandle["params"] {
    return this[CONVERSATION].model.params;
  }

  /** The settings of `@retry` or `llm.retryModel`, if there were any. */
  get retryConfig(): ModelHandle["retryConfig"] {
    return (this[CONVERSATION].model as ModelHandle).retryConfig;
  }

  /** This reply's text parts. An output parser is given them without commentary and thinking. */
  get texts(): readonly Text[] {
    if (beingParsed.has(this)) return finalTexts(this.content);
    return this.content.filter((part) => part.type === "text");
  }

  /** Empty unless `thinking.includeThoughts` is set. */
  get thoughts(): readonly Thought[] {
    return this.content.filter((part) => part.type === "thought");
  }

  /** This reply's text, or "" if it has none. */
  text(separator = "\n"): string {
    return this.texts.map(({ text }) => text).join(separator);
  }

  /** The validated answer, or null if the call had no format. Throws `ParseError` if the reply does not fit. */
  parse(options?: { partial?: false }): Answer;
  /** What has come of the answer, unchecked and for display only. Null if none has begun. */
  parse(options: { partial: true }): DeepPartial<Answer> | null;
  parse({ partial = false }: { partial?: boolean } = {}): unknown {
    const { format } = this[CONVERSATION];
    if (!format) return null;
    return partial ? (this.#partial(format) ?? null) : this[ANSWER]();
  }

  #partial(format: Format): unknown {
    const answer = new PartialAnswer("parse({ partial: true })", format);
    let partial: unknown;
    for (const { text, commentary } of this.texts) {
      answer.startPart(commentary);
      partial = answer.read(text) ?? partial;
    }
    const isArriving = "consumed" in this && !this.consumed;
    return isArriving || this.finishReason ? partial : (answer.finish(this.content) ?? partial);
  }

  protected abstract [ANSWER](): Answer;

  /** This reply's parts, for a person to read. */
  pretty(): string {
    const show = (part: AssistantPart): string =>
      part.type === "text"
        ? part.text
        : part.type === "thought"
          ? THOUGHT_HEADING + indentThought(part.thought)
          : callHeading(part.name) + part.args;
    return this.content.map(show).join("\n\n");
  }
}
