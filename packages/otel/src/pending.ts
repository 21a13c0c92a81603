import type { llm } from "toolscope";

const SENDERS: readonly PropertyKey[] = ["then", "catch", "finally", "stream", "messages"];

/**
 * The same lazy request, which is sent inside `around` when it is awaited or streamed. It is a proxy
 * so that `@retry` and `@call` still know it as theirs.
 */
export function sentThrough(
  request: llm.PendingResponse,
  around: (send: () => Promise<unknown>) => Promise<unknown>,
): llm.PendingResponse {
  let response: Promise<unknown> | undefined;
  return new Proxy(request, {
    get(target, key): unknown {
      if (!SENDERS.includes(key)) return Reflect.get(target, key);
      if (key === "stream" || key === "messages") return () => around(() => target[key]());
      return (...handlers: never[]) =>
        (response ??= around(() => target.then()))[key as "then"](...handlers);
    },
  });
}
