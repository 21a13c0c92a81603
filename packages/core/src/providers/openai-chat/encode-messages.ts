import type { ChatCompletionMessageParam as WireParam } from "openai/resources/chat/completions";
import type { AssistantMessage, Message, UserMessage } from "../../messages/message";
import { isRecord } from "../../schema/json-schema";
import { withoutExtraEncoding } from "../../schema/parse-arguments";
import { encodeMedia, type Unsupported } from "./encode-media";
import type { WireMessage } from "./wire";

/**
 * One message as the JSON of one or more wire messages, joined by commas.
 * @param isOwn Whether the model being asked wrote it, and so may see its reasoning state.
 */
export function encodeMessage(message: Message, isOwn: boolean, unsupported: Unsupported): string {
  return JSON.stringify(toWire(message, isOwn, unsupported)).slice(1, -1);
}

function toWire(message: Message, isOwn: boolean, unsupported: Unsupported): WireParam[] {
  switch (message.role) {
    case "system":
      return [{ role: "system", content: message.content.text }];
    case "user":
      return userMessages(message, unsupported);
    case "assistant":
      return [assistantMessage(message, isOwn ? (message.rawMessage as WireMessage | null) : null)];
  }
}

function userMessages({ content }: UserMessage, unsupported: Unsupported): WireParam[] {
  // Results must come straight after the calls, so text goes last.
  const wire: WireParam[] = content
    .filter((part) => part.type === "tool_output")
    .map((output) => ({ role: "tool", tool_call_id: output.id, content: output.modelText }));
  const parts = content
    .filter((part) => part.type !== "tool_output")
    .map((part) => (part.type === "text" ? part : encodeMedia(part, unsupported)));
  const [first] = parts;
  if (parts.length > 1 || (first && first.type !== "text"))
    wire.push({ role: "user", content: parts });
  else if (first || wire.length === 0) wire.push({ role: "user", content: first?.text ?? "" });
  return wire;
}

function assistantMessage({ content }: AssistantMessage, raw: WireMessage | null): WireParam {
  const text = content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
  const calls = content.filter((part) => part.type === "tool_call");
  if (calls.length === 0) return { role: "assistant", content: text };
  // DeepSeek, OpenRouter and Gemini refuse a turn of tool calls without its reasoning state.
  const reasoning = {
    reasoning_content: raw?.reasoning_content ?? undefined,
    reasoning_details: raw?.reasoning_details ?? undefined,
  };
  return {
    role: "assistant",
    content: text || null,
    ...reasoning,
    tool_calls: calls.map(({ id, name, args }, index) => ({
      id,
      type: "function",
      function: { name: replayableName(name), arguments: replayableArguments(args) },
      extra_content: raw?.tool_calls?.[index]?.extra_content ?? undefined,
    })),
  };
}

// Servers check history as they check input, so one malformed call would fail every later request.

function replayableName(name: string): string {
  return name.replace(/[^\w-]/g, "_").slice(0, 64) || "_";
}

function replayableArguments(args: string): string {
  try {
    const text = withoutExtraEncoding(args);
    return isRecord(JSON.parse(text)) ? text : "{}";
  } catch {
    return "{}";
  }
}
