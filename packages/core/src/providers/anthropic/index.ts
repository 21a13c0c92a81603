import { BadRequestError } from "../../errors";

import type { Emit, ProviderRequest, ToolSpec } from "../provider";
import type { Connection } from "../shared/connection";
import { PartWriter } from "../shared/part-writer";
import type { Protocol } from "../shared/protocol";
import { MessagesDecoder } from "./decode";
import { MessagesEncoder } from "./encode";

// The server pauses a long turn of its own tools, and goes on when it is sent the turn so far.
const MAX_PAUSES = 8;

/** Anthropic's Messages protocol. */
export class AnthropicMessages implements Protocol {
  readonly #encoder: MessagesEncoder;
  /** Tools whose strict schemas were too large together, which only the server can tell. */
  readonly #tooLarge = new WeakSet<ToolSpec>();

  constructor(private readonly connection: Connection) {
    this.#encoder = new MessagesEncoder(connection);
  }

  async send(request: ProviderRequest, emit: Emit): Promise<void> {
    const writer = new PartWriter(emit);
    const decoder = new MessagesDecoder(writer, MAX_PAUSES);
    do {
      const { body, version, strictByDefault } = this.#encoder.encode(
        request,
        this.#tooLarge,
        decoder.blocks,
      );
      try {
        await this.connection.exchange(request, {
          path: "/v1/messages",
          headers: { "anthropic-version": version },
          body,
          decoder,
          writer,
        });
      } catch (error) {
        const isOverBudget =
          error instanceof BadRequestError &&
          error.name !== "ContextLengthError" &&
          /grammar|too (large|complex|many (strict|optional|parameters))/i.test(error.message);
        if (!isOverBudget || strictByDefault.length === 0) throw error;
        for (const tool of request.tools) this.#tooLarge.add(tool);
      }
    } while (!decoder.isFinal);
  }
}
