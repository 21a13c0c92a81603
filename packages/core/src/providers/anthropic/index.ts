import { BadRequestError } from "../../errors";
import type { Provider } from "../provider";
import type { Connection } from "../shared/connection";
import { MessagesDecoder } from "./decode";
import { MessagesEncoder } from "./encode";

// The server pauses a long turn of its own tools, and goes on when it is sent the turn so far.
const MAX_PAUSES = 8;

/** Anthropic's Messages protocol. */
export function anthropicMessages(connection: Connection): Provider["send"] {
  const encoder = new MessagesEncoder(connection);

  return async (request, emit) => {
    const decoder = new MessagesDecoder(emit, MAX_PAUSES);
    do {
      const { body, version, strictByDefault } = encoder.encode(request, decoder.blocks);
      try {
        await connection.exchange(request, {
          path: "/v1/messages",
          headers: { "anthropic-version": version },
          body,
          decoder,
        });
      } catch (error) {
        const isOverBudget =
          error instanceof BadRequestError &&
          error.name !== "ContextLengthError" &&
          /grammar|too (large|complex|many (strict|optional|parameters))/i.test(error.message);
        if (!isOverBudget || strictByDefault.length === 0) throw error;
        for (const tool of request.tools) encoder.tooLarge.add(tool);
      }
    } while (!decoder.isFinal);
  };
}
