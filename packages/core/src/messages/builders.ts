import { UsageError } from "../errors";
import { isRecord } from "../schema/json-schema";
import type { AssistantPart, Text } from "./content";
import type {
  AssistantMessage,
  SystemMessage,
  UserContent,
  UserMessage,
  UserPart,
} from "./message";
import { ToolOutput, type ToolOutputInit } from "./tool-output";

// Messages are frozen, so responses can share history and providers can keep its encoded form.

/** Instructions for the model. */
export function system(text: string): SystemMessage {
  return Object.freeze({ role: "system", content: textPart(text) });
}

/** A user turn: text, tool outputs or both. */
export function user(content: UserContent): UserMessage {
  return Object.freeze({ role: "user", content: partsOf(content, userPart) });
}

/** A turn of the model's, for examples or for history that you keep yourself. */
export function assistant(
  content: string | AssistantPart | readonly (string | AssistantPart)[],
  origin: Partial<Pick<AssistantMessage, "providerId" | "modelId" | "rawMessage">> = {},
): AssistantMessage {
  return Object.freeze({
    role: "assistant",
    content: partsOf(content, assistantPart),
    providerId: origin.providerId ?? null,
    modelId: origin.modelId ?? null,
    rawMessage: origin.rawMessage ?? null,
  });
}

function partsOf<Part>(content: unknown, toPart: (item: unknown) => Part): readonly Part[] {
  return Object.freeze(Array.isArray(content) ? content.map(toPart) : [toPart(content)]);
}

function userPart(item: unknown): UserPart {
  if (item instanceof ToolOutput) return item;
  if (isRecord(item) && item.type === "tool_output") {
    return new ToolOutput(item as unknown as ToolOutputInit);
  }
  return textPart(item);
}

function assistantPart(item: unknown): AssistantPart {
  if (!isRecord(item) || item.type !== "tool_call") return textPart(item);
  return Object.freeze({ ...item }) as unknown as AssistantPart;
}

function textPart(item: unknown): Text {
  const text = isRecord(item) && item.type === "text" ? item.text : item;
  if (typeof text === "string") return Object.freeze({ type: "text", text });
  if (isRecord(item) && typeof item.then === "function") {
    throw new UsageError("A message was given a promise as content. Await it first.");
  }
  if (isRecord(item) && "role" in item) {
    throw new UsageError(
      "A whole message was given as content. Pass its `content`, or a list of messages to a new call.",
    );
  }
  const found =
    isRecord(item) && typeof item.type === "string" ? `type "${item.type}"` : typeof item;
  throw new UsageError(
    `A message was given content of ${found}. Give a string, a text part or new llm.ToolOutput({ id, name, result }).`,
  );
}
