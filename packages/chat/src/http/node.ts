import type { IncomingMessage, ServerResponse } from "node:http";
import { gate } from "toolscope/integration";
import type { Incoming, Outgoing } from "./routes";

/** A request of node:http or Express, or one of Fastify, which wraps Node's. */
export type NodeRequest = IncomingMessage | { readonly raw: IncomingMessage };

/** A response of node:http or Express, or a reply of Fastify, which wraps Node's. */
export type NodeResponse =
  | ServerResponse
  | {
      readonly raw: ServerResponse;
      getHeaders(): Record<string, number | string | string[] | undefined>;
      hijack(): unknown;
    };

export function fromNode(request: NodeRequest): Incoming {
  const raw = "raw" in request ? request.raw : request;
  // A router of Express cuts its own path from `url`.
  const { originalUrl = raw.url!, body } = request as { originalUrl?: string; body?: unknown };
  return {
    method: raw.method!,
    url: originalUrl,
    header: (name) => raw.headers[name] as string | undefined,
    content() {
      // The socket has to outlive a body that is too large, to carry the refusal.
      if (!raw.readableEnded) return { bytes: raw.iterator({ destroyOnReturn: false }) };
      const isUnparsed = typeof body === "string" || Buffer.isBuffer(body);
      return isUnparsed ? { bytes: [Buffer.from(body)] } : { parsed: body };
    },
  };
}

export async function sendToNode(
  { status, headers, body }: Outgoing,
  response: NodeResponse,
): Promise<void> {
  const raw = "hijack" in response ? response.raw : response;
  if ("hijack" in response) {
    // Fastify keeps what its hooks have set, such as CORS headers, until it answers itself.
    for (const [name, value] of Object.entries(response.getHeaders()))
      if (value !== undefined) raw.setHeader(name, value);
    response.hijack();
  }
  raw.writeHead(status, headers);
  if (typeof body !== "object") {
    // A client may finish sending before it reads a refusal.
    raw.req.resume();
    return void raw.end(body);
  }

  let room = gate();
  const makeRoom = (): void => room.open();
  raw.on("drain", makeRoom).on("close", makeRoom);
  for (let next = await body.next(); !next.done && !raw.destroyed; next = await body.next())
    if (!raw.write(next.value)) await (room = gate()).passed;
  await body.return?.();
  raw.end();
}
