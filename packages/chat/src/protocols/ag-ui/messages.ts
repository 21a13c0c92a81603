// A stored exchange as AG-UI messages.
import type { Exchange } from "../../log/exchange";
import { partId, type ReplyEntry } from "../../log/form";
import { modelTextOf } from "../encoder";
import { showUserMessage, type WirePart } from "../files";

export function toAgUiMessages(
  exchange: Exchange,
  replies: readonly ReplyEntry[] = exchange.entries.filter((entry) => entry.type === "reply"),
): object[] {
  const parts = showUserMessage(exchange.user);
  const isText = parts.every((part) => typeof part === "string");
  const content = isText ? parts.join("\n") : parts.map(toContentPart);
  return [
    { id: exchange.user.id, role: "user", content },
    ...replies.flatMap((reply) => messagesOf(reply, exchange)),
  ];
}

function toContentPart(part: WirePart): object {
  if (typeof part === "string") return { type: "text", text: part };
  const { mediaType: mimeType = "", base64, url } = part;
  const source = url ? { type: "url", value: url } : { type: "data", value: base64 };
  return {
    type: /^(image|audio)\//.exec(mimeType)?.[1] ?? "document",
    source: { ...source, mimeType },
  };
}

function messagesOf(reply: ReplyEntry, exchange: Exchange): object[] {
  const { id, message, parent: subagentRunId } = reply;
  const calls = exchange.callsOf(reply);
  const thoughts = message.content.flatMap((part, position) =>
    part.type === "thought"
      ? { id: partId(id, position), role: "reasoning", content: part.thought }
      : [],
  );
  const content = message.content.map((part) => (part.type === "text" ? part.text : "")).join("");
  const toolCalls = calls.map(({ id: callId, toolCall: { name, args } }) => ({
    id: callId,
    type: "function",
    function: { name, arguments: args },
  }));
  const said = { ...(content && { content }), ...(calls.length > 0 && { toolCalls }) };
  const results = calls.flatMap(({ id: toolCallId, answer, output = answer?.output }) =>
    output
      ? { id: `${toolCallId}-result`, role: "tool", toolCallId, content: modelTextOf(output) }
      : [],
  );
  const own = content || calls.length > 0 ? [{ id, role: "assistant", ...said }] : [];
  return [...thoughts, ...own, ...results].map((each) => ({ ...each, subagentRunId }));
}
