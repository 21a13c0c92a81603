/** A picture for the model to look at. */
export interface Image {
  readonly type: "image";
  readonly source:
    | { readonly type: "base64_image_source"; readonly data: string; readonly mimeType: string }
    | { readonly type: "url_image_source"; readonly url: string };
}

/** A recording for the model to listen to. */
export interface Audio {
  readonly type: "audio";
  readonly source: {
    readonly type: "base64_audio_source";
    readonly data: string;
    readonly mimeType: string;
  };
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
