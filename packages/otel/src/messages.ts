import type { llm } from "toolscope";
import { type Content, parsed } from "./content";

type Part = llm.UserPart | llm.AssistantPart;

/** Writes messages in the JSON form of `gen_ai.input.messages` and `gen_ai.output.messages`. */
export class MessageWriter {
  // Each request sends the history again, and messages never change.
  readonly #written = new WeakMap<llm.Message, string>();

  constructor(private readonly content: Content) {}

  /** The latest messages that fit, and always the last. */
  input(messages: readonly llm.Message[]): string {
    const kept: string[] = [];
    let { room } = this.content;
    for (let position = messages.length - 1; position >= 0; position--) {
      const json = this.#json(messages[position]!);
      room -= json.length;
      if (room < 0 && kept.length > 0) break;
      kept.push(json);
    }
    return `[${kept.reverse().join()}]`;
  }

  output({ role, content }: llm.AssistantMessage, finishReason: string): string {
    return JSON.stringify([{ role, parts: this.#parts(content), finish_reason: finishReason }]);
  }

  #json(message: llm.Message): string {
    let json = this.#written.get(message);
    if (json === undefined) {
      const parts: Part[] = [message.content].flat();
      const isTool = parts.length > 0 && parts.every(({ type }) => type === "tool_output");
      json = JSON.stringify({ role: isTool ? "tool" : message.role, parts: this.#parts(parts) });
      this.#written.set(message, json);
    }
    return json;
  }

  #parts(parts: readonly Part[]): object[] {
    const kept: object[] = [];
    let { room } = this.content;
    for (const part of parts) {
      if (room <= 0) break;
      kept.push(this.#part(part));
      room -= JSON.stringify(kept.at(-1)).length;
    }
    return kept;
  }

  #part(part: Part): object {
    const { content } = this;
    switch (part.type) {
      case "text":
        return { type: "text", content: content.clip(part.text) };
      case "thought":
        return { type: "reasoning", content: content.clip(part.thought) };
      case "tool_call":
        return {
          type: "tool_call",
          id: clipName(part.id),
          name: clipName(part.name),
          arguments: content.data(parsed(part.args)),
        };
      case "tool_output":
        return { type: "tool_call_response", id: clipName(part.id), response: content.data(part) };
      default: {
        const { type: modality, source } = part;
        // A URL's query and user name may be a credential.
        if ("url" in source)
          return { type: "uri", modality, uri: content.clip(withoutCredentials(source.url)) };
        const mimeType = "mimeType" in source ? source.mimeType : source.mediaType;
        return { type: "blob", modality, mime_type: mimeType, content: "" };
      }
    }
  }
}

/** The model chooses a call's name and id, so their length has no other limit. */
export function clipName(name: string): string {
  return name.length > 128 ? Buffer.from(name.slice(0, 128)).toString() : name;
}

function withoutCredentials(address: string): string {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  return url?.host ? `${url.protocol}//${url.host}${url.pathname}` : "";
}
