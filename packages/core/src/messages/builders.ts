import { checkOptions, type OptionRules, UsageError } from "../errors";
import { isRecord } from "../schema/json-schema";
import type { AssistantPart, Text } from "./content";
import type {
  AssistantContent,
  AssistantMessage,
  SystemMessage,
  UserContent,
  UserMessage,
  UserPart,
} from "./message";
import { type Media, SOURCE_FIELDS } from "./media";
import { callHomes, encodedForms } from "./notes";
import { ToolOutput, type ToolOutputInit } from "./tool-output";

const USER_RULES: OptionRules = {
  name: ["a string", (name) => name === null || typeof name === "string"],
};

// Messages are frozen, so responses can share history and providers can keep its encoded form.

/** Instructions for the model. */
export function system(text: string | Text): SystemMessage {
  return sealed({ role: "system", content: textPart(text, "a string or a text part") });
}

/** A user turn: text, media and tool outputs. */
export function user(
  content: UserContent,
  options: { name?: string | null | undefined } = {},
): UserMessage {
  checkOptions("A user message, whose parts go in one list,", options, USER_RULES);
  const { name } = options;
  return sealed({ role: "user", content: partsOf(content, userPart), ...(name && { name }) });
}

/** A turn of the model's, for examples or for history that you keep yourself. */
export function assistant(
  content: AssistantContent,
  origin: {
    [Key in Exclude<keyof AssistantMessage, "role" | "content">]?:
      AssistantMessage[Key] | null | undefined;
  } = {},
): AssistantMessage {
  if (!isRecord(origin) || "type" in origin)
    throw new UsageError("An assistant message was given two contents. Put its parts in one list.");
  const { providerModelName, name } = origin as Partial<AssistantMessage>;
  return sealed({
    role: "assistant",
    content: partsOf(content, assistantPart),
    providerId: origin.providerId ?? null,
    modelId: origin.modelId ?? null,
    rawMessage: origin.rawMessage ?? null,
    ...(providerModelName && { providerModelName }),
    ...(name && { name }),
  });
}

function sealed<const Made extends object>(message: Made): Made {
  return Object.freeze(encodedForms.reserve(message));
}

function partsOf<Part>(content: unknown, toPart: (item: unknown) => Part): readonly Part[] {
  return Object.freeze(Array.isArray(content) ? content.map(toPart) : [toPart(content)]);
}

function userPart(item: unknown): UserPart {
  if (item instanceof ToolOutput) return item;
  if (isRecord(item) && item.type === "tool_output") {
    return new ToolOutput(item as unknown as ToolOutputInit);
  }
  return isRecord(item) && isRecord(item.source)
    ? mediaPart(item.type, item.source)
    : textPart(
        item,
        "a string, a text part, an llm.Image, llm.Audio or llm.Document (made by fromBytes or fromFile), or an llm.ToolOutput",
      );
}

function mediaPart(type: unknown, source: Record<string, unknown>): Media {
  const kinds = Object.entries(SOURCE_FIELDS).filter(([kind]) => kind.split("_")[1] === type);
  const fields = kinds.find(([kind]) => kind === source.type)?.[1];
  if (fields?.every((field) => typeof source[field] === "string")) {
    return Object.freeze({ type, source: Object.freeze({ ...source }) }) as unknown as Media;
  }
  const forms = kinds.map(([kind, names]) => `{ type: "${kind}", ${names.join(", ")} }`);
  throw new UsageError(
    `A message has a ${String(type)} part that is not valid. Give ${forms.length > 0 ? `it the source ${forms.join(" or ")}` : "an image, audio or a document"}.`,
  );
}

function assistantPart(item: unknown): AssistantPart {
  if (isRecord(item) && (item.type === "tool_call" || item.type === "thought"))
    return Object.freeze(callHomes.reserve({ ...item })) as unknown as AssistantPart;
  const part = textPart(item, "a string, a text part, a thought or a tool call");
  return isRecord(item) && item.commentary ? Object.freeze({ ...part, commentary: true }) : part;
}

function textPart(item: unknown, allowed: string): Text {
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
  throw new UsageError(`A message was given content of ${found}. Give ${allowed}.`);
}
