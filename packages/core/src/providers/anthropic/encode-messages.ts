import type {
  Base64ImageSource,
  ContentBlockParam,
  DocumentBlockParam,
  ImageBlockParam,
  MessageParam,
  TextBlockParam,
} from "@anthropic-ai/sdk/resources/messages";
import type { Text, ToolCall } from "../../messages/content";
import type { Media } from "../../messages/media";
import { parseExact } from "../../schema/exact-numbers";
import type { ProviderRequest } from "../provider";
import { HistoryEncoder } from "../shared/history";
import { resultContent } from "../shared/media";
import { unsupported } from "../shared/params";

type ImageType = Base64ImageSource["media_type"];
type MediaBlock = ImageBlockParam | DocumentBlockParam;

// Blocks of blank text are refused.
const hasContent = (part: { type: string; text?: string }): boolean =>
  part.type !== "text" || part.text!.trim() !== "";

export const history = new HistoryEncoder<{ blocks: readonly ContentBlockParam[] }>({
  callIds: /^[\w-]+$/,
  needsUniqueIds: true,
  isRaw: ({ blocks }) => Array.isArray(blocks),

  user({ content }, { wireId }, request): MessageParam[] {
    const results = content
      .filter((part) => part.type === "tool_output")
      .map((output): ContentBlockParam => ({
        type: "tool_result",
        tool_use_id: wireId(output.id),
        content: resultContent(output, (part) => encodePart(part, request)),
        is_error: output.error ? true : undefined,
      }));
    const rest = content.filter((part) => part.type !== "tool_output").filter(hasContent);
    if (results.length + rest.length === 0)
      unsupported(request, "an empty message", "Give it some text.");
    // Results must come first.
    return [
      { role: "user", content: [...results, ...rest.map((part) => encodePart(part, request))] },
    ];
  },

  assistant({ parts, calls, raw }): MessageParam[] {
    let position = 0;
    const blocks = raw
      ? raw.blocks
          // Thinking that a cut left unsigned cannot be sent.
          .filter((block) => block.type !== "thinking" || block.signature)
          .map((block) =>
            block.type === "tool_use" && calls[position]
              ? { ...block, ...toolUse(calls[position++]!) }
              : block,
          )
      : parts.map((part) => (part.type === "text" ? part : toolUse(part)));
    const content = blocks.filter(hasContent);
    return content.length > 0 ? [{ role: "assistant", content }] : [];
  },
});

function toolUse({ id, name, args }: ToolCall): ContentBlockParam & { type: "tool_use" } {
  return { type: "tool_use", id, name, input: parseExact(args) };
}

function encodePart(part: Text | Media, request: ProviderRequest): TextBlockParam | MediaBlock {
  if (part.type === "text") return { type: "text", text: part.text };
  return { type: part.type, source: encodeSource(part.source, request) } as MediaBlock;
}

function encodeSource(source: Media["source"], request: ProviderRequest): MediaBlock["source"] {
  switch (source.type) {
    case "url_image_source":
    case "url_document_source":
      return { type: "url", url: source.url };
    case "base64_image_source":
      if (!/^image\/(jpeg|png|gif|webp)$/.test(source.mimeType))
        unsupported(request, `${source.mimeType} images`, "Convert it to JPEG, PNG, GIF or WebP.");
      return { type: "base64", media_type: source.mimeType as ImageType, data: source.data };
    case "text_document_source":
      return { type: "text", media_type: "text/plain", data: source.data };
    case "base64_document_source":
      if (source.mediaType !== "application/pdf")
        unsupported(request, `${source.mediaType} documents`, "Send it as a PDF or as text.");
      return { type: "base64", media_type: "application/pdf", data: source.data };
    case "base64_audio_source":
      return unsupported(request, "audio", "Use Google, or OpenAI's Chat Completions.");
  }
}
