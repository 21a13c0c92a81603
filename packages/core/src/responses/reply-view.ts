import type { AssistantPart, Text, Thought } from "../messages/content";

export const THOUGHT_HEADING = "**Thinking:**\n  ";

export function callHeading(name: string): string {
  return `**ToolCall (${name}):** `;
}

export function indentThought(text: string): string {
  return text.replaceAll("\n", "\n  ");
}

/** The ways to read a reply's parts, which both kinds of response share. */
export abstract class ReplyView {
  /** This reply's parts, in order. */
  abstract readonly content: readonly AssistantPart[];

  get texts(): readonly Text[] {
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
