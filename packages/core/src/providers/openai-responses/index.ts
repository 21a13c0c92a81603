import type { Connection } from "../shared/connection";
import { oneExchange, type Protocol } from "../shared/protocol";
import { ResponsesDecoder } from "./decode";
import { ResponsesEncoder } from "./encode";

/** OpenAI's Responses protocol, used without server-side state. */
export function openAIResponses(connection: Connection): Protocol {
  const encoder = new ResponsesEncoder(connection);
  return oneExchange(connection, (request, writer) => ({
    path: "/responses",
    body: encoder.encode(request),
    decoder: new ResponsesDecoder(writer),
  }));
}
