import type { Provider } from "../provider";
import type { Connection } from "../shared/connection";
import { ChatDecoder } from "./decode";
import { ChatEncoder } from "./encode";

/** OpenAI's Chat Completions protocol, which most relays and local servers speak too. */
export function openAIChat(connection: Connection): Provider["send"] {
  const encoder = new ChatEncoder(connection);
  return (request, emit) =>
    connection.exchange(request, {
      path: "/chat/completions",
      body: encoder.encode(request),
      decoder: new ChatDecoder(request, emit),
    });
}
