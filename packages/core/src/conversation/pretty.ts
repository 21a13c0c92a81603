import type { AssistantPart } from "../messages/content";

export const THOUGHT_HEADING = "**Thinking:**\n  ";

export function callHeading(name: string): string {
  return `**ToolCall (${name}):** `;
}

export function indentThought(text: string): string {
  return text.replaceAll("\n", "\n  ");
}

/** A part of a reply, for a person to read. */
export function prettyPart(part: AssistantPart): string {
  if (part.type === "text") return part.text;
  return part.type === "thought"
    ? THOUGHT_HEADING + indentThought(part.thought)
    : callHeading(part.name) + part.args;
}
