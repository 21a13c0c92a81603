import type { ProviderRequest } from "../provider";
import type { Connection } from "../shared/connection";
import { oneExchange, type Protocol } from "../shared/protocol";
import { GeminiDecoder } from "./decode";
import { GeminiEncoder } from "./encode";

/** The Gemini API's generateContent protocol. */
export function gemini(connection: Connection): Protocol {
  const encoder = new GeminiEncoder(connection);
  return oneExchange(connection, (request, writer) => ({
    path: pathOf(request),
    body: encoder.encode(request),
    decoder: new GeminiDecoder(writer),
  }));
}

function pathOf({ modelName, stream }: ProviderRequest): string {
  // The name becomes part of a URL, where it has to stay one segment.
  const [, collection = "models", name = modelName] =
    /^(models|tunedModels)\/(.*)$/s.exec(modelName) ?? [];
  return `/v1beta/${collection}/${encodeURIComponent(name)}:${stream ? "streamGenerateContent?alt=sse" : "generateContent"}`;
}
