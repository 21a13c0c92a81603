import type {
  ChatCompletionContentPart,
  ChatCompletionMessageParam as WireParam,
} from "openai/resources/chat/completions";
import type { Text } from "../../messages/content";
import type { Media } from "../../messages/media";
import type { Preset } from "../presets";
import type { ProviderRequest } from "../provider";
import type { HistoryCodec } from "../shared/history";
import { unsupported } from "../shared/params";
import { fileOf, imageUrl } from "../shared/media";
import type { WireMessage } from "./wire";

const AUDIO_FORMATS: Partial<Record<string, "wav" | "mp3">> = {
  "audio/wav": "wav",
  "audio/mp3": "mp3",
  "audio/mpeg": "mp3",
};

export const chatHistory = ({
  callIds = /^.{1,40}$/s,
  needsReasoning,
  answersResults,
}: Preset): HistoryCodec<WireMessage> => ({
  callIds,
  isRaw: (raw) => !("output" in raw || "blocks" in raw || "parts" in raw),
  system: ({ content }): WireParam[] => [{ role: "system", content: content.text }],

  user({ content, name }, { wireId }, request): WireParam[] {
    const wire: WireParam[] = [];
    const rest: (Text | Media)[] = [];
    for (const part of content) {
      if (part.type !== "tool_output") rest.push(part);
      else {
        wire.push({ role: "tool", tool_call_id: wireId(part.id), content: part.modelText });
        // A tool message holds only text.
        if (part.images.length > 0)
          rest.push(
            { type: "text", text: `From the ${part.name} call ${wireId(part.id)}:` },
            ...part.images,
          );
      }
    }
    // Results must come straight after the calls, so the rest goes last.
    const [first] = rest;
    if (answersResults && first && wire.length > 0)
      wire.push({ role: "assistant", content: "I have the results." });
    if (rest.length > 1 || (first && first.type !== "text"))
      wire.push({
        role: "user",
        name: speaker(name),
        content: rest.map((part) => encodePart(part, request)),
      });
    else if (first || wire.length === 0)
      wire.push({ role: "user", name: speaker(name), content: first?.text ?? "" });
    return wire;
  },

  assistant({ parts, calls, raw }, message): WireParam[] {
    const author = { role: "assistant", name: speaker(message.name) } as const;
    const text = parts
      .filter((part) => part.type === "text")
      .map((part) => part.text)
      .join("\n");
    if (calls.length === 0) return [{ ...author, content: text }];
    // DeepSeek, OpenRouter and Gemini refuse a turn of tool calls without its reasoning state.
    const reasoning = {
      reasoning_content: raw?.reasoning_content ?? (needsReasoning ? "" : undefined),
      reasoning_details: raw?.reasoning_details ?? undefined,
    };
    const toolCalls = calls.map(({ id, name, args }, index) => ({
      id,
      type: "function" as const,
      function: { name, arguments: args },
      extra_content: raw?.tool_calls?.[index]?.extra_content ?? undefined,
    }));
    return [{ ...author, content: text || null, ...reasoning, tool_calls: toolCalls }];
  },
});

/** OpenAI refuses a name with white space or any of `<|\/>`. */
function speaker(name: string | undefined): string | undefined {
  return name?.replace(/[\s<|\\/>]/g, "_");
}

function encodePart(part: Text | Media, request: ProviderRequest): ChatCompletionContentPart {
  if (part.type === "text") return part;
  const { source } = part;
  switch (source.type) {
    case "url_image_source":
    case "base64_image_source":
      return { type: "image_url", image_url: { url: imageUrl(source) } };
    case "base64_audio_source": {
      const format =
        AUDIO_FORMATS[source.mimeType] ??
        unsupported(request, `${source.mimeType} audio`, "Convert it to WAV or MP3.");
      return { type: "input_audio", input_audio: { data: source.data, format } };
    }
    case "text_document_source":
      return { type: "text", text: source.data };
    case "base64_document_source":
      return { type: "file", file: fileOf(source.mediaType, source.data) };
    case "url_document_source":
      return unsupported(request, "a document by URL", "Download it, and send its data.");
  }
}
