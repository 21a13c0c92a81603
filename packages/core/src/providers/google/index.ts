import type { Provider, ProviderRequest } from "../provider";
import type { Connection } from "../shared/connection";
import { GeminiDecoder } from "./decode";
import { GeminiEncoder } from "./encode";

/** The Gemini API's generateContent protocol. */
export function gemini(connection: Connection): Provider["send"] {
  const encoder = new GeminiEncoder(connection);
  return (request, emit) =>
    connection.exchange(request, {
      path: pathOf(request),
      body: encoder.encode(request),
      decoder: new GeminiDecoder(emit),
    });
}

function pathOf({ modelName, stream }: ProviderRequest): string {
  // The name becomes part of a URL, where it has to stay one segment.
  const [, collection = "models", name = modelName] =
    /^(models|tunedModels)\/(.*)$/s.exec(modelName) ?? [];
  return `/v1beta/${collection}/${encodeURIComponent(name)}:${stream ? "streamGenerateContent?alt=sse" : "generateContent"}`;
}
