// Files on their way between a browser and core's parts.
import { llm } from "toolscope";
import { badRequest } from "../errors";
import type { FileLabel, UserEntry, UserPart } from "../log/form";
import { type UserMessage, userMessage } from "../runs/commands";

const MAX_LABEL = 255;

/** A file as both protocols have it: its bytes in base64, or else its address. */
export interface WireFile extends FileLabel {
  readonly base64?: string | undefined;
  readonly url?: string | undefined;
}

/** Text, or a file. */
export type WirePart = string | WireFile;

export function readUserMessage(id: unknown, parts: readonly WirePart[]): UserMessage {
  const content = parts.map((part) =>
    typeof part === "string" ? ({ type: "text", text: part } as const) : toMedia(part),
  );
  const files = parts
    .filter((part) => typeof part !== "string")
    .map(({ name, mediaType }) => ({
      name: name?.slice(0, MAX_LABEL),
      mediaType: mediaType?.slice(0, MAX_LABEL),
    }));
  return userMessage({ id, content, files });
}

export function showUserMessage({ content, files = [] }: UserEntry): WirePart[] {
  let count = 0;
  return content.map((part) => {
    if (part.type === "text") return part.text;
    const { name, mediaType = `${part.type === "image" ? "image" : "application"}/*` } =
      files[count++] ?? {};
    const { source } = part;
    if ("url" in source) return { name, mediaType, url: source.url };
    const isText = source.type === "text_document_source";
    return {
      name,
      mediaType: "mimeType" in source ? source.mimeType : source.mediaType,
      base64: isText ? Buffer.from(source.data).toString("base64") : source.data,
    };
  });
}

/** This server never fetches an address that a browser gives. The provider does. */
function toMedia({ mediaType = "", url = "", base64 }: WireFile): UserPart {
  const kind = mediaType.split("/")[0];
  const data = base64 ?? (/^data:[^,]*;base64,/.test(url) ? url.slice(url.indexOf(",") + 1) : null);
  try {
    if (data === null) {
      if (!url.startsWith("https://") || !URL.canParse(url) || kind === "audio")
        throw badRequest("A file has no data. Send it as a data: URL in base64, or an https: URL.");
      return (kind === "image" ? llm.Image : llm.Document).fromUrl(url);
    }
    const bytes = Buffer.from(data, "base64");
    if (kind === "image") return llm.Image.fromBytes(bytes);
    if (kind === "audio") return llm.Audio.fromBytes(bytes);
    // Browsers have no type for many kinds of text file.
    const isNamed = /^[\w.+-]+\/[\w.+-]+$/.test(mediaType) && !mediaType.endsWith("/octet-stream");
    return llm.Document.fromBytes(bytes, { mimeType: isNamed ? mediaType : "text/plain" });
  } catch (error) {
    if (!(error instanceof llm.MediaError)) throw error;
    // That option is core's, and no use to whoever sent the file.
    throw badRequest(error.message.replace(", or raise maxSize", ""));
  }
}
