// What the model is sent of a chat.
import { llm } from "toolscope";
import type { Exchange } from "./exchange";

const UNREAD_FILE: llm.Text = {
  type: "text",
  text: "(A file was attached here, but it could not be read.)",
};

/** A prompt, cut where a chat's history goes into it. */
export interface SplitPrompt {
  /** Its system messages and examples. */
  readonly opening: readonly llm.Message[];
  /** What it has made of the user's message. */
  readonly message: readonly llm.Message[];
}

export function splitPrompt(messages: readonly llm.Message[]): SplitPrompt {
  const isExample = ({ role, content }: llm.Message): boolean =>
    role === "assistant" || (role === "user" && content.some(({ type }) => type === "tool_output"));
  const start = messages.findLastIndex(isExample) + 1;
  const isOpening = ({ role }: llm.Message, position: number): boolean =>
    position < start || role === "system";
  const message = messages.filter((each, position) => !isOpening(each, position));
  if (message.length > 0) return { opening: messages.filter(isOpening), message };
  throw new llm.UsageError(
    "The prompt of a chat's agent does not end in a user message. Put llm.messages.user(message) last.",
  );
}

/** The messages of these exchanges, as plain data. */
export function historyOf(exchanges: readonly Exchange[]): llm.Message[] {
  const messages: object[] = [];
  for (const exchange of exchanges) {
    messages.push(...userMessagesOf(exchange));
    for (const entry of exchange.entries) {
      if (entry.type !== "reply" || entry.parent !== undefined) continue;
      // Providers refuse a reply that says nothing.
      if (entry.message.content.some(isSaid)) messages.push(entry.message);
      const outputs = exchange.callsOf(entry).map(({ output }) => output);
      if (outputs.length > 0 && outputs.every(Boolean))
        messages.push({ role: "user", content: outputs });
    }
  }
  return messages as llm.Message[];
}

function isSaid(part: llm.AssistantPart): boolean {
  return part.type === "tool_call" || (part.type === "text" && part.text.trim() !== "");
}

function userMessagesOf({ user, end }: Exchange): readonly llm.Message[] {
  const messages = user.sent ?? [{ role: "user", content: user.content }];
  if (!end?.refused) return messages;
  if (end.refused === "message") return [];
  return (messages as llm.UserMessage[]).map((message) => ({
    ...message,
    content: message.content.map((part) => (part.type === "text" ? part : UNREAD_FILE)),
  }));
}
