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

export function dataUrl(mimeType: string, data: string): string {
  return `data:${mimeType};base64,${data}`;
}

/** OpenAI tells a file's kind by its name. */
export function fileNameFor(mediaType: string): string {
  return `document.${mediaType.split("/").at(-1)}`;
}
