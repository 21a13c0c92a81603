import { system } from "../messages/builders";
import type { Message } from "../messages/message";
import type { Format } from "./format";

/**
 * The messages with a format's instructions in their leading system message. A conversation is
 * kept without them, since they depend on the mode, and that on the model which is asked next.
 */
export function withInstructions(
  messages: readonly Message[],
  format: Format | null | undefined,
): readonly Message[] {
  const instructions = format?.formattingInstructions;
  if (!instructions) return messages;
  const [first] = messages;
  if (first?.role !== "system") return [system(instructions), ...messages];
  const { text } = first.content;
  // The app may have started a new call from a response's messages.
  return text.endsWith(instructions)
    ? messages
    : messages.with(0, system(`${text}\n${instructions}`));
}
