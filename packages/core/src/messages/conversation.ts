import { UsageError } from "../errors";
import { isRecord } from "../schema/json-schema";
import { assistant, system, user } from "./builders";
import type { Content, Message, UserContent } from "./message";

/** Turns a prompt's content into a conversation that a provider will accept. */
export function toMessages(content: Content, { mayEndInCalls = false } = {}): readonly Message[] {
  if (Array.isArray(content) && content.length === 0) {
    throw new UsageError("The prompt is an empty list. Give it some text or at least one message.");
  }
  const messages =
    Array.isArray(content) && content.some(hasRole)
      ? content.map(copyMessage)
      : [user(content as UserContent)];
  messages.forEach((message, index) => checkAnswered(messages[index - 1], message));
  if (!mayEndInCalls) checkAnswered(messages.at(-1), undefined);
  return messages;
}

function hasRole(item: unknown): boolean {
  return isRecord(item) && "role" in item;
}

function copyMessage(message: Message): Message {
  switch (hasRole(message) && message.role) {
    case "system":
      return system(message.content as unknown as string);
    case "user":
      return user(message.content as UserContent, { name: (message as { name?: string }).name });
    case "assistant":
      return assistant(message.content as never, message as never);
    default:
      throw new UsageError(
        "The prompt lists something that is not a system, user or assistant message. " +
          "Build each with llm.messages.system, .user or .assistant.",
      );
  }
}

/** Providers refuse a history in which a call does not have exactly one output, right after it. */
export function checkAnswered(previous: Message | undefined, next: Message | undefined): void {
  const unanswered = new Set<string>();
  for (const part of previous?.role === "assistant" ? previous.content : []) {
    if (part.type === "tool_call") unanswered.add(part.id);
  }
  const unexpected: string[] = [];
  for (const part of next?.role === "user" ? next.content : []) {
    if (part.type === "tool_output" && !unanswered.delete(part.id)) unexpected.push(part.id);
  }
  if (unanswered.size === 0 && unexpected.length === 0) return;

  const faults = [];
  if (unanswered.size > 0) faults.push(`no output answers ${[...unanswered].join(", ")}`);
  if (unexpected.length > 0)
    faults.push(
      `no open call has the id ${unexpected.join(", ")} (it is foreign, or answered twice)`,
    );
  throw new UsageError(
    `Each tool call needs exactly one output, but ${faults.join(", and ")}. ` +
      "Pass everything that `await response.executeTools()` returns to the same response's resume(), " +
      "or close the calls with response.cancelTools().",
  );
}
