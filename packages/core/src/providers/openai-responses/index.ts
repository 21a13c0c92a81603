import type { Provider } from "../provider";
import type { Connection } from "../shared/connection";
import { ResponsesDecoder } from "./decode";
import { ResponsesEncoder } from "./encode";

/** OpenAI's Responses protocol, used without server-side state. */
export function openAIResponses(connection: Connection): Provider["send"] {
  const encoder = new ResponsesEncoder(connection);
  return (request, emit) =>
    connection.exchange(request, {
      path: "/responses",
      body: encoder.encode(request),
      decoder: new ResponsesDecoder(emit),
    });
}
