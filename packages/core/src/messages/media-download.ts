import { untilAborted } from "../errors";
import { decompressed } from "./decompressed";
import type { AddressPolicy } from "./media-addresses";
import type { DownloadOptions } from "./media-bytes";

const MAX_REDIRECTS = 20;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
// Some hosts refuse a request that names no client.
const DEFAULT_HEADERS = { accept: "*/*", "user-agent": "toolscope" };

interface Download extends Pick<DownloadOptions, "headers" | "fetch"> {
  readonly policy: AddressPolicy;
  readonly signal: AbortSignal;
}

interface Fetched {
  readonly status: number;
  readonly header: (name: string) => string | undefined;
  readonly body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
  readonly discard: () => void;
}

/** Gets a URL, following redirects itself so that the policy sees every hop. */
export async function getFollowing(first: URL, download: Download): Promise<Fetched> {
  for (let url = first, hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const isHome = url.origin === first.origin;
    // The app's fetch may add credentials, which were meant for the first origin only.
    if (download.fetch && !isHome) throw leftHome(url);
    const headers = isHome ? download.headers : undefined;
    const reply = await (download.fetch ? viaFetch : viaNode)(url, { ...download, headers });
    const location = REDIRECTS.has(reply.status) ? reply.header("location") : undefined;
    if (location === undefined) return reply;
    reply.discard();
    url = new URL(location, url);
    if (!/^https?:$/.test(url.protocol) || url.username || url.password)
      throw new Error("it redirects to what is not a plain http or https URL");
  }
  throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
}

function viaNode(url: URL, { policy, signal, headers }: Download): Promise<Fetched> {
  const client = process.getBuiltinModule(
    url.protocol === "https:" ? "node:https" : "node:http",
  ) as typeof import("node:https");
  return new Promise((resolve, reject) => {
    // With no agent, since a pooled connection would skip the look-up, and with it the check.
    const options = { agent: false, lookup: policy.lookupFor(url), signal };
    client
      .get(url, { ...options, headers: { ...DEFAULT_HEADERS, ...headers } }, (reply) =>
        resolve({
          status: reply.statusCode ?? 0,
          header: (name) => reply.headers[name]?.toString(),
          // The decompressor is made only when the body is read, so that its errors always have a listener.
          body: { [Symbol.asyncIterator]: () => decompressed(reply)[Symbol.asyncIterator]() },
          discard: () => reply.destroy(),
        }),
      )
      .on("error", reject);
  });
}

async function viaFetch(url: URL, { policy, signal, headers, fetch }: Download): Promise<Fetched> {
  await untilAborted(policy.check(url), signal, () => Promise.reject(signal.reason));
  const redirect = policy.allowsAll && !headers ? "follow" : "manual";
  const reply = await fetch!(url.href, { signal, redirect, ...(headers && { headers }) });
  const discard = (): void => void reply.body?.cancel().catch(() => {});
  if (redirect === "manual" && reply.redirected && new URL(reply.url).origin !== url.origin) {
    discard();
    throw leftHome(new URL(reply.url));
  }
  return {
    status: reply.status,
    header: (name) => reply.headers.get(name) ?? undefined,
    body: reply.body ?? [],
    discard,
  };
}

function leftHome({ origin }: URL): Error {
  return new Error(
    `it redirects to ${origin}, and the fetch option is not followed to another origin. Use the headers option in its place, or, if your fetch checks addresses itself, allowPrivate: true`,
  );
}
