import type { Agent, ClientRequest, IncomingMessage } from "node:http";
import type { RequestOptions } from "node:https";
import { UsageError } from "../../errors";
import { decompressed } from "../../messages/decompressed";
import type { ProviderOptions } from "../provider";
import type { Exchange, Transport } from "./exchange";
import { hasBrokenLogin } from "./login";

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
  const pool = `${hostname}:${port ?? (isSecure ? 443 : 80)}:`;

  return (headers, body, exchange) => {
    const length = body.reduce((total, part) => total + Buffer.byteLength(part), 0);
    let request: ClientRequest;
    let mayResend = true;

    function start(): void {
      request = client.request(
        { ...settings, headers: { ...headers, "content-length": length } },
        (reply) => {
          mayResend = false;
          receive(reply, exchange);
        },
      );
      request.on("error", (error: NodeJS.ErrnoException) => {
        // The server may have closed an idle connection just as it was picked. It may also have read
        // the request and then died, so there is one more try at most.
        const mayBeStale =
          request.reusedSocket && (error.code === "ECONNRESET" || error.code === "EPIPE");
        if (!mayResend || !mayBeStale) return exchange.fail(error);
        mayResend = false;
        closeIdle((settings.agent as Agent | undefined) ?? client.globalAgent, pool);
        start();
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

function receive(reply: IncomingMessage, exchange: Exchange): void {
  const source = decompressed(reply);
  const fail = (error: Error): void => exchange.fail(error);
  reply.on("error", fail);
  if (source !== reply) source.on("error", fail);
  exchange.head({
    status: reply.statusCode ?? 0,
    header: (name) => reply.headers[name]?.toString(),
  });
  source.on("end", () => exchange.end());
  source.on("data", (bytes: Buffer) => {
    const behind = exchange.data(bytes);
    if (!behind) return;
    source.pause();
    void behind.then(() => source.resume());
  });
}

/** Makes the next request to a server open a new connection. Its other idle ones may be as stale. */
function closeIdle({ freeSockets = {} }: Partial<Agent>, pool: string): void {
  for (const [name, sockets = []] of Object.entries(freeSockets))
    if (name.startsWith(pool)) for (const socket of sockets) socket.destroy();
}

function throughProxy(target: URL): RequestOptions | undefined {
  const { env } = process;
  if (!(env.HTTPS_PROXY || env.https_proxy)) return undefined;
  const proxy = (require("proxy-from-env") as typeof import("proxy-from-env")).getProxyForUrl(
    target.href,
  );
  if (proxy === "") return undefined;
  // The error of URL would quote the value, password and all.
  const url = URL.canParse(proxy) ? new URL(proxy) : undefined;
  if (!url || hasBrokenLogin(url) || url.pathname.includes("@"))
    throw new UsageError(
      "HTTPS_PROXY is not a valid URL. Write it as http://user:password@host:port, with encodeURIComponent on the user and the password.",
    );
  const https = process.getBuiltinModule("node:https");
  return { agent: new https.Agent({ keepAlive: true, proxyEnv: { HTTPS_PROXY: url.href } }) };
}
