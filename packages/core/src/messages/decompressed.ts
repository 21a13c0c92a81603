import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";

/** An HTTP reply's body. Compression is never asked for, but some gateways apply it anyway. */
export function decompressed(reply: IncomingMessage): Readable {
  const encoding = reply.headers["content-encoding"]?.toLowerCase();
  if (encoding === undefined || encoding === "identity") return reply;
  const zlib = process.getBuiltinModule("node:zlib");
  const inflater = encoding === "br" ? zlib.createBrotliDecompress() : zlib.createUnzip();
  reply.on("close", () => reply.complete || inflater.destroy());
  return reply.pipe(inflater);
}
