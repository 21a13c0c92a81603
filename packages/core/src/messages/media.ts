import { MediaError, optionRules } from "../errors";
import { type DownloadOptions, type Loaded, MediaLoader, type MediaOptions } from "./media-bytes";
import { AUDIO_TYPES, documentType, IMAGE_TYPES, isTextType, typedData } from "./media-types";

/** An image's own bytes. */
export interface Base64ImageSource {
  readonly type: "base64_image_source";
  readonly data: string;
  readonly mimeType: string;
}

/** An image that the provider fetches. */
export interface URLImageSource {
  readonly type: "url_image_source";
  readonly url: string;
}

/** A recording's own bytes. */
export interface Base64AudioSource {
  readonly type: "base64_audio_source";
  readonly data: string;
  readonly mimeType: string;
}

/** A picture for the model to look at. */
export interface Image {
  readonly type: "image";
  readonly source: Base64ImageSource | URLImageSource;
}

/** A recording for the model to listen to. */
export interface Audio {
  readonly type: "audio";
  readonly source: Base64AudioSource;
}

/** A file for the model to read. */
export interface Document {
  readonly type: "document";
  readonly source:
    | {
        readonly type: "base64_document_source" | "text_document_source";
        readonly data: string;
        readonly mediaType: string;
      }
    | { readonly type: "url_document_source"; readonly url: string };
}

export type Media = Image | Audio | Document;

/** The fields of each kind of source. All are strings. */
export const SOURCE_FIELDS: Readonly<Record<Media["source"]["type"], readonly string[]>> = {
  base64_image_source: ["data", "mimeType"],
  url_image_source: ["url"],
  base64_audio_source: ["data", "mimeType"],
  base64_document_source: ["data", "mediaType"],
  text_document_source: ["data", "mediaType"],
  url_document_source: ["url"],
};

/** The ways to make a part that holds its own data. */
export interface MediaFactory<Part, Options = unknown> {
  /** Reads a file. */
  fromFile(this: void, path: string | URL, options?: MediaOptions & Options): Promise<Part>;
  /** Copies bytes that you have. */
  fromBytes(this: void, data: Uint8Array | ArrayBuffer, options?: MediaOptions & Options): Part;
  /** Fetches it from this machine, following redirects. Only public addresses are fetched, unless `allowPrivate` says otherwise. */
  download(this: void, url: string | URL, options?: DownloadOptions & Options): Promise<Part>;
}

/** The way to make a part that only refers to its data. */
export interface UrlFactory<Part> {
  /** Leaves it to the provider to fetch. */
  fromUrl(this: void, url: string | URL): Part;
}

/** What `llm.Document`'s functions take besides. */
export interface DocumentOptions {
  /** Defaults to PDF for a PDF's bytes, and otherwise to what the file's ending says. */
  mimeType?: string | undefined;
}

function factory<Part, Options>(
  loader: MediaLoader,
  toPart: (loaded: Loaded, options: Partial<Options>) => Part,
): MediaFactory<Part, Partial<Options>> {
  return {
    fromFile: async (path, options = {}) => toPart(await loader.fromFile(path, options), options),
    fromBytes: (data, options = {}) => toPart(loader.fromBytes(data, options), options),
    download: async (url, options = {}) => toPart(await loader.download(url, options), options),
  };
}

const MIB = 1024 * 1024;
const images = new MediaLoader("image", 20 * MIB);
const documents = new MediaLoader("document", 50 * MIB, { mimeType: optionRules.text });

/** Makes images from PNG, JPEG, WebP, GIF, HEIC and HEIF. */
export const Image: MediaFactory<Image> & UrlFactory<Image> = {
  ...factory(images, (loaded): Image => ({
    type: "image",
    source: { type: "base64_image_source", ...typedData(loaded, IMAGE_TYPES) },
  })),
  fromUrl: (url) => ({
    type: "image",
    source: { type: "url_image_source", url: images.webUrl(url).href },
  }),
};

/** Makes audio from WAV, MP3, AIFF, AAC, OGG and FLAC. */
export const Audio: MediaFactory<Audio> = factory(
  new MediaLoader("audio", 25 * MIB),
  (loaded): Audio => ({
    type: "audio",
    source: { type: "base64_audio_source", ...typedData(loaded, AUDIO_TYPES) },
  }),
);

/** Makes documents from PDFs and from text in UTF-8. */
export const Document: MediaFactory<Document, DocumentOptions> & UrlFactory<Document> = {
  ...factory(documents, toDocument),
  fromUrl: (url) => ({
    type: "document",
    source: { type: "url_document_source", url: documents.webUrl(url).href },
  }),
};

function toDocument(loaded: Loaded, { mimeType }: DocumentOptions): Document {
  const { bytes, subject } = loaded;
  const mediaType = mimeType ?? documentType(loaded);
  if (!isTextType(mediaType))
    return {
      type: "document",
      source: { type: "base64_document_source", mediaType, data: bytes.toString("base64") },
    };
  try {
    const data = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return { type: "document", source: { type: "text_document_source", mediaType, data } };
  } catch (cause) {
    throw new MediaError(`${subject} is not text in UTF-8. Save it in that encoding.`, { cause });
  }
}
