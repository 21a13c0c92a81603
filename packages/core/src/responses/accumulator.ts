import { assistant } from "../messages/builders";
import type { Chunk, FinishReason, Usage } from "../messages/chunks";
import type { AssistantPart } from "../messages/content";
import type { AssistantMessage } from "../messages/message";

/** What a model answered to one request. It is plain data. */
export interface Reply {
  /** What its calls' idempotency keys are made from. Empty if it has no calls. */
  readonly id: string;
  readonly message: AssistantMessage;
  readonly providerId: string;
  readonly modelId: string;
  readonly finishReason: FinishReason | null;
  readonly usage: Usage | null;
  readonly raw: unknown;
}

/** Builds a reply from a provider's chunks. */
export class Accumulator {
  readonly #parts: AssistantPart[] = [];
  readonly #callIds = new Set<string>();
  #openCall = { id: "", name: "" };
  #openText = "";
  #finishReason: FinishReason | null = null;
  #usage: Usage | null = null;
  #rawMessage: unknown = null;
  #raw: unknown = null;

  add(chunk: Chunk): void {
    switch (chunk.type) {
      case "text_start_chunk":
        this.#openText = "";
        break;
      case "tool_call_start_chunk":
        this.#openCall = { id: this.#distinctId(chunk.id), name: chunk.name };
        this.#openText = "";
        break;
      case "text_chunk":
      case "tool_call_chunk":
        this.#openText += chunk.delta;
        break;
      case "text_end_chunk":
        this.#parts.push({ type: "text", text: this.#openText });
        break;
      case "tool_call_end_chunk": {
        const args = this.#openText.trim() === "" ? "{}" : this.#openText;
        this.#parts.push({ type: "tool_call", ...this.#openCall, args });
        break;
      }
      case "finish_reason_chunk":
        this.#finishReason = chunk.finishReason;
        break;
      case "usage_chunk":
        this.#usage = chunk.usage;
        break;
      case "raw_message_chunk":
        this.#rawMessage = chunk.rawMessage;
        break;
      case "raw_reply_chunk":
        this.#raw = chunk.raw;
    }
  }

  finish(providerId: string, modelId: string): Reply {
    const parts = this.#parts;
    const last = parts.at(-1);
    // Its arguments may parse and still be only the start of what the model meant.
    if (this.#finishReason !== null && last?.type === "tool_call") {
      parts[parts.length - 1] = { ...last, cutOff: true };
    }
    return {
      id: this.#callIds.size > 0 ? crypto.randomUUID() : "",
      message: assistant(parts, { providerId, modelId, rawMessage: this.#rawMessage }),
      providerId,
      modelId,
      finishReason: this.#finishReason,
      usage: this.#usage,
      raw: this.#raw,
    };
  }

  /** Some servers give no ids, or one id to several calls; outputs could not be told apart. */
  #distinctId(given: string): string {
    let id = given;
    while (id === "" || this.#callIds.has(id)) id = mintId();
    this.#callIds.add(id);
    return id;
  }
}

/** Nine letters and digits, the only form that every provider accepts. */
function mintId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(9));
  return Array.from(bytes, (byte) => (byte % 36).toString(36)).join("");
}
