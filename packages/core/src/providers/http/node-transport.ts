import type { ClientRequest, IncomingMessage } from "node:http";
import type { RequestOptions } from "node:https";
import type { Readable } from "node:stream";
import type { ProviderOptions } from "../provider";

import type { HttpReceiver, Transport } from "./transport";

/** Posts through Node's global agents, which keep connections alive, or through the environment's proxy. */
export function nodeTransport(target: URL, ca: ProviderOptions["ca"]): Transport {
  const isSecure = target.protocol === "https:";
  // Importing node:http would also load Node's fetch, and would break ESM bundles.
  const client = process.getBuiltinModule(
    isSecure ? "node:https" : "node:http",
  ) as typeof import("node:https");
  const { hostname, port, path, auth, protocol } = process
    .getBuiltinModule("node:url")
    .urlToHttpOptions(target);
  const settings: RequestOptions = {
    hostname,
    port,
    path,
    auth,
    protocol,
    method: "POST",
    ca: ca as RequestOptions["ca"],
    ...(isSecure && throughProxy(target)),
  };

  return ({ headers, body }, receiver) => {
    const length = body.reduce((total, part) => total + Buffer.byteLength(part), 0);
    let request: ClientRequest;
    let mayResend = true;

    function start(): void {
      request = client.request(
        { ...settings, headers: { ...headers, "content-length": length } },
        (reply) => {
          mayResend = false;
          receive(reply, receiver);
        },
      );
      request.on("error", (error: NodeJS.ErrnoException) => {
        // The server closed an idle connection just as it was picked. Each try uses one up.
        const wasStale =
          request.reusedSocket && (error.code === "ECONNRESET" || error.code === "EPIPE");
        if (mayResend && wasStale) start();
        else receiver.fail(error);
      });
      for (const part of body) request.write(part);
      request.end();
    }

    start();
    return () => {
      mayResend = false;
      request.destroy();
    };
  };
}

function receive(reply: IncomingMessage, receiver: HttpReceiver): void {
  const source = decompressed(reply);
  const fail = (error: Error): void => receiver.fail(error);
  reply.on("error", fail);
  if (source !== reply) source.on("error", fail);
  receiver.head(reply.statusCode ?? 0, (name) => reply.headers[name]?.toString());
  source.on("end", () => receiver.end());
  source.on("data", (bytes: Buffer) => {
    const behind = receiver.data(bytes);
    if (!behind) return;
    source.pause();
    void behind.then(() => source.resume());
  });
}

// Compression is not asked for, since it costs CPU and delays events, but some gateways apply it anyway.
function decompressed(reply: IncomingMessage): Readable {
  const encoding = reply.headers["content-encoding"]?.toLowerCase();
  if (encoding === undefined || encoding === "identity") return reply;
  const zlib = process.getBuiltinModule("node:zlib");
  const inflater = encoding === "br" ? zlib.createBrotliDecompress() : zlib.createUnzip();
  reply.on("close", () => reply.complete || inflater.destroy());
  return reply.pipe(inflater);
}

function throughProxy(target: URL): RequestOptions | undefined {
  const { env } = process;
  if (!(env.HTTPS_PROXY || env.https_proxy)) return undefined;
  const proxy = (require("proxy-from-env") as typeof import("proxy-from-env")).getProxyForUrl(
    target.href,
  );
  if (proxy === "") return undefined;
  const { HttpsProxyAgent } = require("https-proxy-agent") as typeof import("https-proxy-agent");
  const host = target.hostname.replace(/^\[|\]$/g, "");
  return {
    agent: new HttpsProxyAgent(proxy, { keepAlive: true }),
    // For an IP address, the agent would check the certificate against "localhost".
    checkServerIdentity: (_name, certificate) =>
      process.getBuiltinModule("node:tls").checkServerIdentity(host, certificate),
  };
}
