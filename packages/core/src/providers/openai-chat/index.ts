import type { Protocol } from "../preset-provider";
import type { Emit, ProviderRequest } from "../provider";
import type { Connection } from "../shared/connection";
import { PartWriter } from "../shared/part-writer";
import { ChatDecoder } from "./decode";
import { ChatEncoder } from "./encode";

/** OpenAI's Chat Completions protocol, which most relays and local servers speak too. */
export class OpenAIChat implements Protocol {
  readonly #encoder: ChatEncoder;

  constructor(private readonly connection: Connection) {
    this.#encoder = new ChatEncoder(connection);
  }

  send(request: ProviderRequest, emit: Emit): Promise<void> {
    const writer = new PartWriter(emit);
    const body = this.#encoder.encode(request);
    return this.connection.exchange(request, {
      path: "/chat/completions",
      body,
      decoder: new ChatDecoder(request, writer),
      writer,
    });
  }
}
