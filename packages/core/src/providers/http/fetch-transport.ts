import type { Fetch } from "../provider";
import { textOf } from "./body";
import type { HttpReceiver, HttpRequest, Transport } from "./transport";

export function fetchTransport(send: Fetch): Transport {
  async function exchange(
    { url, headers, body }: HttpRequest,
    receiver: HttpReceiver,
    signal: AbortSignal,
  ): Promise<void> {
    const reply = await send(url.href, {
      method: "POST",
      headers,
      // As text, which is what a wrapper that logs or signs a request expects.
      body: textOf(body),
      signal,
      redirect: "manual",
    });
    receiver.head(reply.status, (name) => reply.headers.get(name) ?? undefined);
    for await (const bytes of reply.body ?? []) {
      signal.throwIfAborted();
      const behind = receiver.data(bytes as Uint8Array);
      if (behind) await behind;
    }
    receiver.end();
  }

  return (request, receiver) => {
    const controller = new AbortController();
    exchange(request, receiver, controller.signal).catch((error: unknown) => receiver.fail(error));
    return () => controller.abort();
  };
}
