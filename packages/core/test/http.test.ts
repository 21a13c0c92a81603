import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener, type ServerResponse } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { type AddressInfo, connect, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { inspect } from "node:util";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { afterEach, expect, test } from "@jest/globals";
import { llm } from "toolscope";
import { KEY, says } from "../../../test/support/chat-server";
import { MODELS, useVendors } from "../../../test/support/vendors";

const vendors = useVendors();
// A self-signed pair for 127.0.0.1, made for these tests. It guards nothing.
const [key, cert] = ["key", "cert"].map((part) =>
  readFileSync(join(__dirname, `fixtures/loopback-${part}.pem`), "utf8"),
);
const ask = async () => (await new llm.Model(MODELS.chat).call("Hi")).text();

const cleanUps: (() => unknown)[] = [];
afterEach(() => {
  for (const cleanUp of cleanUps.splice(0)) cleanUp();
  delete process.env.HTTPS_PROXY;
  delete process.env.NO_PROXY;
});

async function listen(server: Server) {
  server.on("connection", (socket: Socket) => cleanUps.push(() => socket.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUps.push(() => server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}
const secureServer = () =>
  listen(
    createSecureServer({ key, cert }, (_request, reply) =>
      reply.end(JSON.stringify(says("Secure."))),
    ),
  );

test.each([
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["br", brotliCompressSync],
])(
  "a reply in %s is read, whole or streamed, and a damaged one is an error",
  async (encoding, compress) => {
    const answer = (bytes: Buffer) =>
      vendors.last.reply.setHeader("content-encoding", encoding).end(bytes);
    vendors.script(
      () => answer(compress(JSON.stringify(says("Small.")))),
      ({ frames }) => answer(compress(frames({ text: "Small." }).join(""))),
      () => answer(compress("{}".repeat(99)).subarray(0, 6)),
    );
    expect(await ask()).toBe("Small.");
    expect((await (await new llm.Model(MODELS.chat).stream("Hi")).runTools()).text()).toBe(
      "Small.",
    );
    await expect(ask()).rejects.toThrow(llm.ConnectionError);
  },
);

test("the size limit counts a reply as it is inflated", async () => {
  vendors.script(({ reply }) =>
    reply.setHeader("content-encoding", "gzip").end(gzipSync(Buffer.alloc(65 * 2 ** 20))),
  );
  await expect(ask()).rejects.toThrow(/more than \d+ bytes/);
});

test("a private CA is trusted only when it is given, and the error says how", async () => {
  const baseUrl = `https://${await secureServer()}`;
  vendors.register({ baseUrl });
  await expect(ask()).rejects.toThrow(/private CA.*NODE_EXTRA_CA_CERTS/);
  vendors.register({ baseUrl, ca: cert });
  expect(await ask()).toBe("Secure.");
});

/** Sets HTTPS_PROXY to a proxy that leads to `target`, and gives what it is asked for. */
async function proxyTo(target: string) {
  const tunnels: string[] = [];
  const proxy = createServer().on("connect", (request, client) => {
    tunnels.push(JSON.stringify([request.url, request.headers]));
    const upstream = connect(Number(target.split(":")[1]), "127.0.0.1", () =>
      client.write("HTTP/1.1 200 OK\r\n\r\n"),
    );
    for (const socket of [client, upstream]) socket.on("error", () => {});
    client.pipe(upstream).pipe(client);
  });
  process.env.HTTPS_PROXY = `http://user:pass@${await listen(proxy)}`;
  return tunnels;
}

test("HTTPS_PROXY gets a tunnel and never the key, and NO_PROXY goes round it", async () => {
  const target = await secureServer();
  const tunnels = await proxyTo(target);
  vendors.register({ baseUrl: `https://${target}`, ca: cert });
  expect([await ask(), await ask()]).toEqual(["Secure.", "Secure."]);
  expect(tunnels).toEqual([expect.stringMatching(new RegExp(`${target}.*Basic`))]);
  expect(tunnels[0]).not.toContain(KEY);

  process.env.NO_PROXY = "example.com,127.0.0.1";
  vendors.register({ baseUrl: `https://${target}`, ca: cert });
  expect([await ask(), tunnels.length]).toEqual(["Secure.", 1]);
});

test.each(["http", "https", "proxy"])(
  "over %s, a reset on a reused connection is sent once more, on a new one",
  async (route) => {
    const POOL = 5;
    const waiting: ServerResponse[] = [];
    const used = new Set<Socket>();
    const wasReused: boolean[] = [];
    const handler: RequestListener = (request, reply) =>
      request.resume().on("end", () => {
        if (waiting.length === POOL) {
          wasReused.push(used.has(request.socket));
          return request.socket.destroy();
        }
        used.add(request.socket);
        if (waiting.push(reply) === POOL)
          for (const each of waiting) each.end(JSON.stringify(says("Warm.")));
      });
    const target = await listen(
      route === "http" ? createServer(handler) : createSecureServer({ key, cert }, handler),
    );
    if (route === "proxy") await proxyTo(target);
    vendors.register({ baseUrl: `${route === "http" ? "http" : "https"}://${target}`, ca: cert });
    await Promise.all(Array.from({ length: POOL }, ask));
    await expect(ask()).rejects.toThrow(llm.ConnectionError);
    expect(wasReused).toEqual([true, false]);
  },
);

test.each([
  ["a space in its host", "http://me:CANARY@127.0.0.1 :1"],
  ["a bare #", "http://me:CANARY#x@127.0.0.1:1"],
  ["a bare / after digits", "http://localhost:1/CANARY@127.0.0.1:1"],
  ["a bare %", "http://me:CANARY%@127.0.0.1:1"],
])("an HTTPS_PROXY with %s is refused without being quoted", async (_case, value) => {
  process.env.HTTPS_PROXY = value;
  vendors.register({ baseUrl: `https://${await secureServer()}` });
  const error = await ask().catch((thrown) => thrown);
  expect(error.message).toMatch(/HTTPS_PROXY is not a valid URL.*encodeURIComponent/);
  expect(inspect(error, { showHidden: true })).not.toContain("CANARY");
});

test("a proxy that quotes its login back does not put it in the error", async () => {
  const proxy = createServer().on("connect", ({ headers }, client) => {
    const body = `Refused ${headers["proxy-authorization"]}, which is me:CANARY/pw`;
    client.end(`HTTP/1.1 407 ${body}\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
  });
  process.env.HTTPS_PROXY = `http://me:CANARY%2Fpw@${await listen(proxy)}`;
  vendors.register({ baseUrl: `https://${await secureServer()}` });
  const error = await ask().catch((thrown) => thrown);
  expect(error.message).toMatch(/via http:\/\/127.0.0.1.*407/);
  const login = Buffer.from("me:CANARY/pw").toString("base64");
  expect(inspect(error, { showHidden: true, depth: 9 })).not.toMatch(new RegExp(`CANARY|${login}`));
});
