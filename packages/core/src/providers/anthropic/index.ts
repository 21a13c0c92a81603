import { BadRequestError, ContextLengthError } from "../../errors";
import type { Provider } from "../provider";
import type { Connection } from "../shared/connection";
import { MessagesDecoder } from "./decode";
import { MessagesEncoder } from "./encode";

// The server pauses a long turn of its own tools, and goes on when it is sent the turn so far.
const MAX_PAUSES = 8;
const OVER_BUDGET = /grammar|too (large|complex|many (strict|optional|parameters))/i;

/** Anthropic's Messages protocol. */
export function anthropicMessages(connection: Connection): Provider["send"] {
  const encoder = new MessagesEncoder(connection);

  return async (request, emit) => {
    const decoder = new MessagesDecoder(emit, MAX_PAUSES);
    do {
      const { body, headers, strictByDefault } = encoder.encode(request, decoder.blocks);
      const wasBinding = encoder.bindingModels.has(request.modelName);
      try {
        await connection.exchange(request, { path: "/v1/messages", headers, body, decoder });
      } catch (error) {
        if (!(error instanceof BadRequestError) || error instanceof ContextLengthError) throw error;
        // A shortened history, a new prompt or other tools make earlier thinking blocks invalid.
        if (!wasBinding && error.message.includes("bound to a different conversation"))
          encoder.bindingModels.add(request.modelName);
        else if (strictByDefault.length > 0 && OVER_BUDGET.test(error.message))
          for (const tool of request.tools) encoder.tooLarge.add(tool);
        else throw error;
      }
    } while (!decoder.isFinal);
  };
}
