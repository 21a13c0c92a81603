// What the model is sent of a chat.
import { llm } from "toolscope";
import type { Exchange } from "./exchange";
import { replaceParts, replacementsFor } from "./omissions";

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
  let messages: llm.Message[] = [];
  for (const exchange of exchanges) {
    const { user, end, entries } = exchange;
    const asked = end?.isTooLong ? [] : (user.sent ?? [{ role: "user", content: user.content }]);
    let newest = asked.length;
    messages.push(...asked);
    for (const entry of entries) {
      if (entry.type === "omission") {
        const built = messages.map(withBuiltParts);
        messages = [...replaceParts(built, replacementsFor(entry.omission, built, newest))];
      }
      if (entry.type !== "reply" || entry.parent !== undefined) continue;
      newest = 0;
      // Providers refuse a reply that says nothing.
      if (entry.message.content.some(isSaid)) messages.push(entry.message);
      const outputs = exchange.callsOf(entry).map(({ output }) => output as llm.ToolOutput);
      if (outputs.length > 0 && outputs.every(Boolean))
        messages.push({ role: "user", content: outputs });
    }
  }
  return messages;
}

/** The same message, with its stored outputs made into `llm.ToolOutput`s. */
export function withBuiltParts(message: llm.Message): llm.Message {
  if (message.role !== "user") return message;
  return llm.messages.user(message.content, { name: message.name });
}

function isSaid(part: llm.AssistantPart): boolean {
  return part.type === "tool_call" || (part.type === "text" && part.text.trim() !== "");
}
