import { UsageError } from "../errors";
import { user } from "./builders";
import type { Message, UserPart } from "./message";

/**
 * The most recent part of a conversation, in a form that providers accept. System messages are
 * kept and not counted. A call is never parted from its results, and the part starts with a user's
 * own turn. The last exchange, the turn that led to it and all that the user has said since are
 * kept even if that passes the limit.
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

  const cut = (room: number): { start: number; prompt: number; words: UserPart[] } => {
    let start = Math.min(turns.length - room, turns.length - 1);
    // A history has to begin with a prompt. If this one does not, one is put first, and another message makes room.
    if (!isPrompt(turns[start]!)) start++;
    while (start < lastExchange && isResults(turns[start]!)) start++;
    start = Math.min(start, lastExchange);
    const prompt = turns.findLastIndex((message, index) => index <= start && isPrompt(message));
    return { start, prompt, words: turns.slice(prompt + 1, start).flatMap(wordsIn) };
  };
  const first = cut(Math.floor(maxMessages));
  const { start, prompt, words } =
    first.words.length > 0 ? cut(Math.floor(maxMessages) - 1) : first;

  let position = -1;
  return messages.flatMap((message) => {
    if (message.role === "system") return message;
    if (++position === start && words.length > 0) return [user(words), message];
    return position >= start || position === prompt ? message : [];
  });
}

/** What the user said beside tool outputs, which may overrule the prompt. */
function wordsIn(message: Message): UserPart[] {
  return message.role === "user"
    ? message.content.filter(({ type }) => type !== "tool_output")
    : [];
}
