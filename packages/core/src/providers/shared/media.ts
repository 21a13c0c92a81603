import type { Text } from "../../messages/content";
import type { Image } from "../../messages/media";
import type { ToolOutput } from "../../messages/tool-output";

/** A result's text or, if it has images, the text and the images as a protocol's parts. */
export function resultContent<Part>(
  { modelText: text, images }: ToolOutput,
  encode: (part: Text | Image) => Part,
): string | Part[] {
  return images.length > 0 ? [{ type: "text", text } as const, ...images].map(encode) : text;
}

export function imageUrl(source: Image["source"]): string {
  return source.type === "url_image_source" ? source.url : dataUrl(source.mimeType, source.data);
}

/** A document as both of OpenAI's protocols take it. They tell a file's kind by its name. */
export function fileOf(mediaType: string, data: string): { filename: string; file_data: string } {
  return {
    filename: `document.${mediaType.split("/").at(-1)}`,
    file_data: dataUrl(mediaType, data),
  };
}

function dataUrl(mimeType: string, data: string): string {
  return `data:${mimeType};base64,${data}`;
}
