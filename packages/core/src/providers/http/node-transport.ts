import type { ClientRequest } from "node:http";
import type { Transport } from "./transport";

/** Posts through Node's global agents, which keep connections alive. */
export const nodeTransport: Transport = ({ url, headers, body }, receiver) => {
  // Importing node:http would also load Node's fetch, and would break ESM bundles.
  const client = process.getBuiltinModule(
    url.protocol === "https:" ? "node:https" : "node:http",
  ) as typeof import("node:http");
  let request: ClientRequest;
  let mayResend = true;

  function start(): void {
    request = client.request(url, { method: "POST", headers }, (reply) => {
      mayResend = false;
      receiver.head(reply.statusCode ?? 0, (name) => reply.headers[name]?.toString());
      reply.on("data", (bytes: Buffer) => receiver.data(bytes));
      reply.on("end", () => receiver.end());
      reply.on("error", (error) => receiver.fail(error));
    });
    request.on("error", (error: NodeJS.ErrnoException) => {
      // The server closed an idle connection just as it was picked. Each try uses one up.
      const wasStale =
        request.reusedSocket && (error.code === "ECONNRESET" || error.code === "EPIPE");
      if (mayResend && wasStale) start();
      else receiver.fail(error);
    });
    request.end(body);
  }

  start();
  return () => {
    mayResend = false;
    request.destroy();
  };
};
