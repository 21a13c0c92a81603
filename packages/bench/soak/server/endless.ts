import type { ServerResponse } from "node:http";
import { pipeline, Readable } from "node:stream";
import { constants, createBrotliCompress, createGzip } from "node:zlib";

/** A reply that is `start`, and then `unit` until the client hangs up. */
export interface Endless {
  start?: string;
  unit: string;
  status?: number;
  encoding?: "gzip" | "br";
}

const BLOCK_LENGTH = 65_536;
const COMPRESSORS = {
  gzip: () => createGzip(),
  br: () => createBrotliCompress({ params: { [constants.BROTLI_PARAM_QUALITY]: 2 } }),
};

export function endlessPath(endless: Endless): string {
  return `/endless/${Buffer.from(JSON.stringify(endless)).toString("base64url")}`;
}

export function sendEndless(url: string, reply: ServerResponse): void {
  const described = Buffer.from(url.split("/")[2]!, "base64url").toString();
  const { start = "", unit, status = 200, encoding } = JSON.parse(described) as Endless;
  function* blocks(): Generator<Buffer> {
    yield Buffer.from(start, "latin1");
    const block = Buffer.from(unit.repeat(Math.ceil(BLOCK_LENGTH / unit.length)));
    for (;;) yield block;
  }
  reply.writeHead(status, encoding && { "content-encoding": encoding });
  const compressors = encoding ? [COMPRESSORS[encoding]()] : [];
  pipeline([Readable.from(blocks()), ...compressors, reply], () => undefined);
}
