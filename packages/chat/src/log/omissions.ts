// A provider that refuses one part of a history would refuse every later request of the chat.
import { llm } from "toolscope";

/** What a refused request is tried without, the smallest loss first. */
export const OMISSIONS = ["new files", "unanswered", "old files", "all"] as const;

export type Omission = (typeof OMISSIONS)[number];

export type Replacements = Map<llm.UserPart, llm.UserPart>;

const UNREAD_FILE = "(A file was attached here, but it could not be read.)";
const UNSENT = "(This could not be sent to you.)";

/**
 * The parts to leave out, each with the notice to send in its place. A part is new if the model has not replied to it.
 * @param newest How many of the last messages are the user's newest words, which are always sent.
 */
export function replacementsFor(
  omission: Omission,
  messages: readonly llm.Message[],
  newest: number,
): Replacements {
  const firstNew = messages.findLastIndex(({ role }) => role === "assistant") + 1;
  const covers = (kind: Omission): boolean => omission === kind || omission === "all";
  const replacements: Replacements = new Map();
  for (const [position, { role, content }] of messages.entries()) {
    if (role !== "user") continue;
    const isNew = position >= firstNew;
    const dropsFiles = covers(isNew ? "new files" : "old files");
    const dropsAll = covers("unanswered") && isNew && position < messages.length - newest;
    for (const part of content)
      if (dropsAll || (dropsFiles && hasFile(part)))
        replacements.set(part, noticeFor(part, dropsAll));
  }
  return replacements;
}

export function replaceParts(
  messages: readonly llm.Message[],
  replacements: Replacements,
): readonly llm.Message[] {
  if (replacements.size === 0) return messages;
  return messages.map((message) => {
    if (message.role !== "user" || !message.content.some((part) => replacements.has(part)))
      return message;
    const content = message.content.map((part) => replacements.get(part) ?? part);
    return llm.messages.user(content, { name: message.name });
  });
}

function hasFile(part: llm.UserPart): boolean {
  return part.type === "tool_output" ? part.images.length > 0 : part.type !== "text";
}

function noticeFor(part: llm.UserPart, isWhole: boolean): llm.UserPart {
  if (part.type !== "tool_output")
    return { type: "text", text: part.type === "text" ? UNSENT : UNREAD_FILE };
  const { id, name, error, modelText } = part;
  const result = isWhole
    ? `Tool "${name}" ${error ? "failed" : "ran"}, but its result could not be sent to you.`
    : `${modelText}\n(Its images could not be read.)`;
  return new llm.ToolOutput({ id, name, error, result });
}
