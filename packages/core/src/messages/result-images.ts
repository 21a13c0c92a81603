import { isRecord } from "../schema/json-schema";
import type { Image } from "./media";

/** Base64 of 20 MiB, for all the images of one result. */
const MAX_IMAGE_DATA = Math.ceil((20 * 1024 * 1024) / 3) * 4;

/** An image by URL does not count: a tool may be passing on JSON that it does not control. */
function isImage(value: unknown): value is Image & { source: { data: string; mimeType: string } } {
  if (!isRecord(value) || value.type !== "image" || !isRecord(value.source)) return false;
  const { type, data, mimeType } = value.source;
  return type === "base64_image_source" && typeof data === "string" && typeof mimeType === "string";
}

/** Takes the images out of a result that is an image, or a list with some. */
export function splitImages(
  result: unknown,
): { images: readonly Image[]; rest: unknown } | undefined {
  const items: readonly unknown[] = Array.isArray(result) ? result : [result];
  const found = items.filter(isImage);
  // Images over the limit stay in the text, so the model is told that the result is too large.
  if (
    found.length === 0 ||
    found.reduce((total, { source }) => total + source.data.length, 0) > MAX_IMAGE_DATA
  )
    return undefined;
  const others = items.filter((item) => !isImage(item));
  return {
    images: found.map(({ source: { data, mimeType } }) => ({
      type: "image",
      source: { type: "base64_image_source", data, mimeType },
    })),
    rest: others.every((item) => typeof item === "string")
      ? others.join("\n") || "(image)"
      : others,
  };
}
