import { llm } from "toolscope";
import type { Incoming, Outgoing } from "./routes";

export function fromWeb(request: Request): Incoming {
  if (typeof request?.headers?.get !== "function" || request.bodyUsed) {
    throw new llm.UsageError(
      "chats.handle() needs a web Request whose body is unread. Read request.clone() instead; for node:http, Express or Fastify, use chats.pipe().",
    );
  }
  const { pathname, search } = new URL(request.url);
  return {
    method: request.method,
    url: pathname + search,
    header: (name) => request.headers.get(name),
    content: () => ({ bytes: request.body ?? [] }),
  };
}

export function toWeb({ status, headers, body }: Outgoing): Response {
  if (typeof body !== "object") return new Response(body, { status, headers });
  const encoder = new TextEncoder();
  const stream = new ReadableStream<Uint8Array>({
    async pull(controller): Promise<void> {
      const { done, value } = await body.next();
      if (done) controller.close();
      else controller.enqueue(encoder.encode(value));
    },
    cancel: () => void body.return?.(),
  });
  return new Response(stream, { status, headers });
}
