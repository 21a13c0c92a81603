import type { Protocol } from "../preset-provider";
import type { Emit, ProviderRequest } from "../provider";
import type { Connection } from "../shared/connection";
import { PartWriter } from "../shared/part-writer";
import { ResponsesDecoder } from "./decode";
import { ResponsesEncoder } from "./encode";

/** OpenAI's Responses protocol, used without server-side state. */
export class OpenAIResponses implements Protocol {
  readonly #encoder: ResponsesEncoder;

  constructor(private readonly connection: Connection) {
    this.#encoder = new ResponsesEncoder(connection);
  }

  send(request: ProviderRequest, emit: Emit): Promise<void> {
    const writer = new PartWriter(emit);
    const body = this.#encoder.encode(request);
    return this.connection.exchange(request, {
      path: "/responses",
      body,
      decoder: new ResponsesDecoder(writer),
      writer,
    });
  }
}
