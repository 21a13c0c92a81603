import type { Protocol } from "../preset-provider";
import type { Emit, ProviderRequest } from "../provider";
import type { Connection } from "../shared/connection";
import { PartWriter } from "../shared/part-writer";
import { GeminiDecoder } from "./decode";
import { GeminiEncoder } from "./encode";

/** The Gemini API's generateContent protocol. */
export class Gemini implements Protocol {
  readonly #encoder: GeminiEncoder;

  constructor(private readonly connection: Connection) {
    this.#encoder = new GeminiEncoder(connection);
  }

  send(request: ProviderRequest, emit: Emit): Promise<void> {
    // The name becomes part of a URL, where it has to stay one segment.
    const [, collection = "models", name = request.modelName] =
      /^(models|tunedModels)\/(.*)$/s.exec(request.modelName) ?? [];
    const path = `/v1beta/${collection}/${encodeURIComponent(name)}:${request.stream ? "streamGenerateContent?alt=sse" : "generateContent"}`;
    const writer = new PartWriter(emit);
    return this.connection.exchange(request, {
      path,
      body: this.#encoder.encode(request),
      decoder: new GeminiDecoder(writer),
      writer,
    });
  }
}
