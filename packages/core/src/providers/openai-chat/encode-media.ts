import type { ChatCompletionContentPart } from "openai/resources/chat/completions";
import type { Media } from "../../messages/media";

const AUDIO_FORMATS: Partial<Record<string, "wav" | "mp3">> = {
  "audio/wav": "wav",
  "audio/mp3": "mp3",
  "audio/mpeg": "mp3",
};

/** Throws for something that this protocol has no form for. */
export type Unsupported = (feature: string, remedy: string) => never;

export function encodeMedia(
  { source }: Media,
  unsupported: Unsupported,
): ChatCompletionContentPart {
  switch (source.type) {
    case "url_image_source":
      return { type: "image_url", image_url: { url: source.url } };
    case "base64_image_source":
      return {
        type: "image_url",
        image_url: { url: `data:${source.mimeType};base64,${source.data}` },
      };
    case "base64_audio_source": {
      const format =
        AUDIO_FORMATS[source.mimeType] ??
        unsupported(`${source.mimeType} audio`, "Convert it to WAV or MP3.");
      return { type: "input_audio", input_audio: { data: source.data, format } };
    }
    case "text_document_source":
      return { type: "text", text: source.data };
    case "base64_document_source": {
      const filename = `document.${source.mediaType.split("/").at(-1)}`;
      return {
        type: "file",
        file: { filename, file_data: `data:${source.mediaType};base64,${source.data}` },
      };
    }
    case "url_document_source":
      return unsupported("a document by URL", "Download it, and send its data.");
  }
}
