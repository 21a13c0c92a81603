import type { Fetch } from "../provider";
import { textOf } from "./body";
import type { Transport } from "./exchange";

export function fetchTransport(url: URL, send: Fetch): Transport {
  return (headers, body, exchange) => {
    const controller = new AbortController();
    const { signal } = controller;

    async function post(): Promise<void> {
      const reply = await send(url.href, {
        method: "POST",
        headers,
        // As text, which is what a wrapper that logs or signs a request expects.
        body: textOf(body),
        signal,
        redirect: "manual",
      });
      const header = (name: string): string | undefined => reply.headers.get(name) ?? undefined;
      exchange.head({ status: reply.status, header });
      for await (const bytes of reply.body ?? []) {
        signal.throwIfAborted();
        const behind = exchange.data(bytes as Uint8Array);
        if (behind) await behind;
      }
      exchange.end();
    }

    post().catch((error: unknown) => exchange.fail(error));
    return () => controller.abort();
  };
}
