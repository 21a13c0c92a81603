import type { Emit, ProviderRequest } from "../provider";
import type { Connection, Exchange } from "./connection";
import { PartWriter } from "./part-writer";

export interface Protocol {
  send(request: ProviderRequest, emit: Emit): Promise<void>;
}

/** A protocol in which each request is one HTTP exchange. */
export function oneExchange(
  connection: Connection,
  describe: (request: ProviderRequest, writer: PartWriter) => Omit<Exchange, "writer">,
): Protocol {
  return {
    send(request, emit): Promise<void> {
      const writer = new PartWriter(emit);
      return connection.exchange(request, { ...describe(request, writer), writer });
    },
  };
}
