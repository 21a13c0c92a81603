import { UsageError } from "../errors";
import type { Message } from "./message";

/**
 * The most recent part of a conversation, in a form that providers accept. System messages are
 * kept and not counted. A call is never parted from its results, and the part starts with a user's
 * own turn; the last exchange and the turn that led to it are kept even if that passes the limit.
 */
export function trim(
  messages: readonly Message[],
  { maxMessages }: { maxMessages: number },
): readonly Message[] {
  if (!(maxMessages >= 1))
    throw new UsageError(`maxMessages is ${maxMessages}. Give a number of 1 or more.`);
  const turns = messages.filter(({ role }) => role !== "system");
  if (turns.length <= maxMessages) return messages;

  const isResults = (message: Message): boolean =>
    message.role === "user" && message.content.some(({ type }) => type === "tool_output");
  const isPrompt = (message: Message): boolean => message.role === "user" && !isResults(message);
  const lastExchange = turns.findLastIndex((message) => !isResults(message));

  let start = turns.length - Math.floor(maxMessages);
  // Anything but a prompt needs one put before it, which takes a place.
  if (!isPrompt(turns[start]!)) start++;
  while (start < lastExchange && isResults(turns[start]!)) start++;
  start = Math.min(start, lastExchange);
  const prompt = turns.findLastIndex((message, index) => index <= start && isPrompt(message));

  let position = -1;
  return messages.filter(
    ({ role }) => role === "system" || ++position >= start || position === prompt,
  );
}
