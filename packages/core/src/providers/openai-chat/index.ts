import type { Connection } from "../shared/connection";
import { oneExchange, type Protocol } from "../shared/protocol";
import { ChatDecoder } from "./decode";
import { ChatEncoder } from "./encode";

/** OpenAI's Chat Completions protocol, which most relays and local servers speak too. */
export function openAIChat(connection: Connection): Protocol {
  const encoder = new ChatEncoder(connection);
  return oneExchange(connection, (request, writer) => ({
    path: "/chat/completions",
    body: encoder.encode(request),
    decoder: new ChatDecoder(request, writer),
  }));
}
