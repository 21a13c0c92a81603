import type {
  ResponseInputContent,
  ResponseInputItem,
  ResponseOutputItem,
} from "openai/resources/responses/responses";
import type { Text } from "../../messages/content";
import type { Media } from "../../messages/media";
import type { ProviderRequest } from "../provider";
import { HistoryEncoder } from "../shared/history";
import { unsupported } from "../shared/params";
import { fileOf, imageUrl, resultContent } from "../shared/media";

export const history = new HistoryEncoder<{ output: readonly ResponseOutputItem[] }>({
  callIds: /^.{1,64}$/s,
  needsUniqueIds: true,
  // Nothing is stored, so an item that refers to reasoning which did not come back cannot be replayed.
  isRaw: ({ output }) =>
    Array.isArray(output) &&
    !(output as ResponseOutputItem[]).some(
      (item) => item.type === "reasoning" && !item.encrypted_content && !item.content?.length,
    ),
  system: ({ content }): ResponseInputItem[] => [{ role: "developer", content: content.text }],

  user({ content }, { wireId }, request): ResponseInputItem[] {
    const items = content
      .filter((part) => part.type === "tool_output")
      .map((output): ResponseInputItem => ({
        type: "function_call_output",
        call_id: wireId(output.id),
        output: resultContent(output, (part) => encodePart(part, request)),
      }));
    const rest = content.filter((part) => part.type !== "tool_output");
    if (rest.length > 0 || items.length === 0)
      items.push({ role: "user", content: rest.map((part) => encodePart(part, request)) });
    return items;
  },

  assistant({ parts, calls, raw }): ResponseInputItem[] {
    if (!raw) {
      return parts.map((part) =>
        part.type === "text"
          ? { role: "assistant", content: part.text }
          : { type: "function_call", call_id: part.id, name: part.name, arguments: part.args },
      );
    }
    let position = 0;
    // Reasoning that nothing follows, as after a cut, is refused.
    return raw.output
      .slice(0, raw.output.findLastIndex(({ type }) => type !== "reasoning") + 1)
      .map((item) => {
        const call = item.type === "function_call" ? calls[position++] : undefined;
        return (
          call ? { ...item, call_id: call.id, name: call.name, arguments: call.args } : item
        ) as ResponseInputItem;
      });
  },
});

function encodePart(part: Text | Media, request: ProviderRequest): ResponseInputContent {
  if (part.type === "text") return { type: "input_text", text: part.text };
  const { source } = part;
  switch (source.type) {
    case "url_image_source":
    case "base64_image_source":
      return { type: "input_image", image_url: imageUrl(source), detail: "auto" };
    case "text_document_source":
      return { type: "input_text", text: source.data };
    case "base64_document_source":
      return { type: "input_file", ...fileOf(source.mediaType, source.data) };
    case "url_document_source":
      return { type: "input_file", file_url: source.url };
    case "base64_audio_source":
      return unsupported(
        request,
        "audio over the Responses API",
        "Use Chat Completions or Google.",
      );
  }
}
