// A model on four protocols, with and without TLS. The path starts with its script: /rounds/calls/tool/size.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener, type Server } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { argumentsOf, MARK, pem } from "./script.js";
import { replyTo } from "./replies.js";

function occurrences(body: Buffer): number {
  let count = 0;
  for (let at = body.indexOf(MARK); at >= 0; at = body.indexOf(MARK, at + 1)) count++;
  return count;
}

const listener: RequestListener = (request, reply) => {
  void buffer(request).then((body) => {
    const [, rounds, width, name = "", size] = request.url!.split("/");
    const results = occurrences(body);
    const args = argumentsOf(name, Number(size));
    const count = results < Number(rounds) * Number(width) ? Number(width) : 0;
    const calls = Array.from({ length: count }, (_, index) => ({
      id: `call_${results + index}`,
      name,
      args,
    }));
    reply.end(
      replyTo(
        request.url!,
        body.subarray(0, 300).includes('"stream":true'),
        calls,
        `${results} results`,
      ),
    );
  });
};

async function portOf(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

const secure = createSecureServer(
  { key: readFileSync(pem("key")), cert: readFileSync(pem("cert")) },
  listener,
);
process.send!({ http: await portOf(createServer(listener)), https: await portOf(secure) });
process.on("disconnect", () => process.exit());
