import { MediaError } from "../errors";
import type { Loaded } from "./media-bytes";

/** Each type with how its files start, as Latin-1. */
type Signatures = Readonly<Record<string, RegExp>>;

// oxlint-disable no-control-regex -- These match binary headers.
export const IMAGE_TYPES: Signatures = {
  "image/png": /^\x89PNG\r\n\x1a\n/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/webp": /^RIFF.{4}WEBP/s,
  "image/gif": /^GIF8[79]a/,
  "image/heic": /^.{4}ftyp(hei[cxms]|hev[cx])/s,
  "image/heif": /^.{4}ftyp(mif1|msf1|heif)/s,
};

export const AUDIO_TYPES: Signatures = {
  "audio/wav": /^RIFF.{4}WAVE/s,
  "audio/mp3": /^(ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb])/,
  "audio/aiff": /^FORM.{4}AIF[FC]/s,
  "audio/aac": /^\xff[\xf0\xf1\xf8\xf9]/,
  "audio/ogg": /^OggS/,
  "audio/flac": /^fLaC/,
};

const HEADER_BYTES = 12;

/** The type and base64 of an image or audio. A name or a server's word can be wrong, so the bytes decide. */
export function typedData(
  { bytes, subject }: Loaded,
  types: Signatures,
): { mimeType: string; data: string } {
  const header = bytes.length < HEADER_BYTES ? "" : bytes.toString("latin1", 0, HEADER_BYTES);
  const mimeType = Object.keys(types).find((type) => types[type]!.test(header));
  if (mimeType) return { mimeType, data: bytes.toString("base64") };
  const problem = header
    ? "is not of a supported type"
    : `has only ${bytes.length} bytes, which is too few to tell its type`;
  throw new MediaError(`${subject} ${problem}. Give one of: ${Object.keys(types).join(", ")}.`);
}

export const PDF = "application/pdf";

const DOCUMENT_TYPES = new Map(
  Object.entries({
    pdf: PDF,
    json: "application/json",
    txt: "text/plain",
    md: "text/markdown",
    csv: "text/csv",
    js: "text/javascript",
    mjs: "text/javascript",
    py: "text/x-python",
    html: "text/html",
    htm: "text/html",
    css: "text/css",
    xml: "text/xml",
    rtf: "text/rtf",
  }),
);

export function isTextType(mediaType: string): boolean {
  return /^text\/|[/+](json|xml|(x-)?javascript|x-python)$/.test(mediaType);
}

export function documentType({ bytes, subject, path = "", contentType }: Loaded): string {
  if (bytes.toString("latin1", 0, 5) === "%PDF-") return PDF;
  const named = DOCUMENT_TYPES.get(/\.(\w+)$/.exec(path)?.[1]!.toLowerCase() ?? "");
  // The standard lets a little come before a PDF's header.
  if (named === PDF && bytes.subarray(0, 1024).includes("%PDF-")) return PDF;
  if (named === PDF)
    throw new MediaError(
      `${subject} is named as a PDF, but is not one. Check the file, or give its mimeType.`,
    );
  const type = named ?? (contentType && isTextType(contentType) ? contentType : undefined);
  if (type) return type;
  throw new MediaError(
    `${subject} is not a PDF${path && `, and has none of the endings ${[...DOCUMENT_TYPES.keys()].slice(1).join(", ")}`}. Give its mimeType, such as "text/plain".`,
  );
}
