// A stored exchange as `UIMessage`s. They are built from the stream's own chunks, so a reload shows what was streamed.
import type { Exchange } from "../../log/exchange";
import { showUserMessage } from "../files";
import type { UIChunk } from "./chunks";
import { UIMessageEncoder } from "./encoder";

type UIPart = Record<string, unknown>;

export function toUIMessages(exchange: Exchange): object[] {
  const { user } = exchange;
  const content = showUserMessage(user).map((part) => {
    if (typeof part === "string") return { type: "text", text: part };
    const { name, mediaType, base64, url = `data:${mediaType};base64,${base64}` } = part;
    return { type: "file", mediaType, filename: name, url };
  });
  const encoder = new UIMessageEncoder(exchange, false);
  for (const entry of exchange.entries) encoder.read(entry);
  encoder.close();
  const chunks = encoder.take();
  const parts = toParts(chunks, exchange);
  const metadata = chunks.find((chunk) => chunk.type === "message-metadata")?.messageMetadata;
  const asked = { id: user.id, role: "user", parts: content };
  return parts.length > 0
    ? [asked, { id: user.answerId, role: "assistant", metadata, parts }]
    : [asked];
}

function toParts(chunks: readonly UIChunk[], exchange: Exchange): UIPart[] {
  // A part keeps the place that it first had.
  const parts = new Map<string | number, UIPart>();
  const update = (id: string, fields: UIPart): void =>
    void parts.set(id, { ...parts.get(id), ...fields });
  for (const chunk of chunks) {
    switch (chunk.type) {
      case "start-step":
        parts.set(parts.size, { type: "step-start" });
        break;
      case "text-start":
      case "reasoning-start":
        update(chunk.id, { type: chunk.type.split("-")[0], text: "", state: "done" });
        break;
      case "text-delta":
      case "reasoning-delta":
        update(chunk.id, { text: chunk.delta });
        break;
      case "data-sub-agent":
        update(`data ${chunk.id}`, chunk);
        break;
      case "tool-input-start":
      case "tool-input-available": {
        const { toolCallId, toolName } = chunk;
        const input = "input" in chunk && { state: "input-available", input: chunk.input };
        update(toolCallId, {
          type: `tool-${toolName}`,
          toolCallId,
          state: "input-streaming",
          ...input,
        });
        break;
      }
      case "tool-approval-request": {
        const { answer, output } = exchange.calls.get(chunk.toolCallId)!;
        const state = answer ? "approval-responded" : "approval-requested";
        // A call that was closed before anyone decided has no approval to show.
        const approval = answer ?? (output ? undefined : { id: chunk.approvalId });
        update(chunk.toolCallId, { state, approval });
        break;
      }
      case "tool-output-available":
        update(chunk.toolCallId, { state: "output-available", output: chunk.output });
        break;
      case "tool-output-error":
        update(chunk.toolCallId, { state: "output-error", errorText: chunk.errorText });
        break;
      case "tool-output-denied":
        update(chunk.toolCallId, { state: "output-denied" });
    }
  }
  return [...parts.values()];
}
