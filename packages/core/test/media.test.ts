import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { pathToFileURL } from "node:url";
import { writeFileSync } from "node:fs";
import { inspect } from "node:util";
import { gzipSync } from "node:zlib";
import { afterEach, describe, expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { llm } from "toolscope";
import { Project } from "../../../test/support/project";
import { MODELS, useVendors } from "../../../test/support/vendors";

const vendors = useVendors();
const bytes = (header: string) => Buffer.from(header.padEnd(16, "\0"), "latin1");
const PNG = bytes("\x89PNG\r\n\x1a\n");
const folder = new Project({});
function file(name: string, data: string | Buffer) {
  writeFileSync(folder.path(name), data);
  return folder.path(name);
}

const LOCAL = { allowPrivate: true };
const sites: Server[] = [];
afterEach(() => sites.splice(0).forEach((site) => site.close().closeAllConnections()));
async function serve(handler: RequestListener) {
  const site = createServer(handler);
  sites.push(site);
  await once(site.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(site.address() as AddressInfo).port}`;
}

test.each([
  ["image/png", "\x89PNG\r\n\x1a\n"],
  ["image/jpeg", "\xff\xd8\xff\xe0"],
  ["image/webp", "RIFF\n\0\0\0WEBP"],
  ["image/gif", "GIF89a"],
  ["image/heic", "\0\0\0\x18ftypheic"],
  ["image/heif", "\0\0\0\x18ftypmif1"],
  ["audio/wav", "RIFF\0\0\0\0WAVE"],
  ["audio/mp3", "ID3\x04"],
  ["audio/mp3", "\xff\xfb\x90"],
  ["audio/aiff", "FORM\0\0\0\0AIFF"],
  ["audio/aac", "\xff\xf1"],
  ["audio/ogg", "OggS"],
  ["audio/flac", "fLaC"],
])("%s is known by its bytes, whatever its name", async (mimeType, header) => {
  const [own, other] = mimeType.startsWith("image")
    ? [llm.Image, llm.Audio]
    : [llm.Audio, llm.Image];
  expect((await own.fromFile(file("wrong name.txt", bytes(header)))).source).toMatchObject({
    mimeType,
    data: bytes(header).toString("base64"),
  });
  expect(() => other.fromBytes(bytes(header))).toThrow("not of a supported type");
});

test("any view of bytes keeps just those bytes, up to the limit exactly", async () => {
  await fc.assert(
    fc.property(fc.uint8Array(), fc.uint8Array(), (before, rest) => {
      const view = new Uint8Array([...before, ...PNG, ...rest]).subarray(before.length);
      const data = Buffer.from(view).toString("base64");
      for (const given of [view, view.slice().buffer])
        expect(llm.Image.fromBytes(given, { maxSize: view.length }).source).toMatchObject({ data });
      expect(() => llm.Image.fromBytes(view, { maxSize: view.length - 1 })).toThrow(llm.MediaError);
    }),
    { seed: 6 },
  );
});

test("a document goes by its bytes, its ending or its mimeType", async () => {
  expect(llm.Document.fromBytes(bytes("%PDF-1.7")).source).toMatchObject({
    type: "base64_document_source",
    mediaType: "application/pdf",
  });
  expect(
    (await llm.Document.fromFile(pathToFileURL(file("my data.JSON", '\uFEFF{"é":1}\r\n')))).source,
  ).toEqual({ type: "text_document_source", mediaType: "application/json", data: '{"é":1}\r\n' });
  expect(llm.Document.fromBytes(Buffer.from("a"), { mimeType: "text/plain" }).source).toMatchObject(
    { data: "a" },
  );
  expect(() => llm.Document.fromBytes(Buffer.from("a"))).toThrow("Give its mimeType");
  await expect(llm.Document.fromFile(file("a.pdf", "<html>"))).rejects.toThrow("is not one");
  await expect(
    llm.Document.fromFile(file("a.txt", Buffer.from("\uFEFFa", "utf16le"))),
  ).rejects.toThrow("UTF-8");
});

test("a file that is missing, tiny or endless is refused", async () => {
  await expect(llm.Image.fromFile(folder.path("none.png"))).rejects.toThrow(
    /none\.png could not be read: ENOENT/,
  );
  await expect(llm.Image.fromFile(file("tiny.png", PNG.subarray(0, 8)))).rejects.toThrow(
    "only 8 bytes",
  );
  for (const [kind, mib] of [
    [llm.Image, 20],
    [llm.Audio, 25],
    [llm.Document, 50],
  ] as const)
    await expect(kind.fromFile("/dev/zero")).rejects.toThrow(`limit of ${mib * 2 ** 20} bytes`);
});

test("a download follows redirects, and what it gives can be sent", async () => {
  const origin = await serve((request, reply) =>
    request.url === "/moved"
      ? reply.writeHead(302, { location: "/image" }).end()
      : request.url === "/image"
        ? reply.end(PNG)
        : reply.setHeader("content-type", "text/csv; charset=utf-8").end("a,b"),
  );
  const parts = [
    await llm.Image.download(`${origin}/moved`, LOCAL),
    await llm.Document.download(`${origin}/table`, LOCAL),
  ];
  for (const id of Object.values(MODELS)) {
    await llm.model(id).call(["Look.", ...parts]);
    expect(JSON.stringify(vendors.last.body)).toMatch(new RegExp(`${PNG.toString("base64")}.*a,b`));
  }
});

test("a download stops at the limit, and lets the connection go", async () => {
  let closed: Promise<unknown> | undefined;
  const origin = await serve((request, reply) => {
    closed = once(reply, "close");
    if (request.url === "/declared")
      return reply.writeHead(200, { "content-length": 1e9 }).flushHeaders();
    if (request.url === "/packed")
      return reply.setHeader("content-encoding", "gzip").end(gzipSync(Buffer.alloc(1e7)));
    const write = () => reply.write(Buffer.alloc(65_536));
    reply.on("drain", write);
    write();
  });
  for (const path of ["/declared", "/packed", "/endless"]) {
    await expect(llm.Audio.download(origin + path, { ...LOCAL, maxSize: 1e6 })).rejects.toThrow(
      "larger than the limit",
    );
    await closed;
  }
});

test("a download that fails says why, without the URL's secrets", async () => {
  const origin = await serve(
    (request, reply) => request.url!.startsWith("/gone") && reply.writeHead(404).end(),
  );
  await expect(llm.Image.download(`${origin}/gone?sig=CANARY`, LOCAL)).rejects.toThrow(
    /\/gone could not be read: the server answered 404/,
  );
  await expect(llm.Image.download(`${origin}/slow`, { ...LOCAL, timeoutMs: 20 })).rejects.toThrow(
    "took over 20 ms",
  );
  await expect(
    llm.Image.download(`${origin}/slow`, { ...LOCAL, signal: AbortSignal.timeout(20) }),
  ).rejects.toThrow(llm.AbortError);
  await expect(llm.Image.download(origin.replace("//", "//me:CANARY@"))).rejects.toThrow(
    /^(?!.*CANARY).*password/,
  );
  await expect(llm.Image.download(pathToFileURL(file("a.png", PNG)))).rejects.toThrow(
    "not an http or https URL",
  );
});

describe.each([
  ["Node's client", {}],
  ["fetch", { fetch }],
])("a download over %s", (_client, client) => {
  const get = async (url: string, options: llm.DownloadOptions = {}) =>
    (await llm.Document.download(url, { ...client, ...options, mimeType: "text/plain" })).source;
  async function privateSite() {
    const requests: unknown[] = [];
    const origin = await serve(({ headers }, reply) => reply.end(String(requests.push(headers))));
    return { origin, requests, port: new URL(origin).port };
  }
  const redirectTo = (location: string) =>
    serve((_request, reply) => reply.writeHead(302, { location }).end());

  test.each(["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::1]", "[::ffff:127.0.0.1]"])(
    "refuses loopback written as %s, and names the remedy",
    async (host) => {
      const { port, requests } = await privateSite();
      await expect(get(`http://${host}:${port}/a`)).rejects.toMatchObject({
        name: "MediaError",
        message: expect.stringMatching(/not a public address.*allowPrivate: \["http:/),
      });
      expect(requests).toEqual([]);
    },
  );

  test("reaches what is allowed by origin or host name, and nothing else", async () => {
    const { origin, port, requests } = await privateSite();
    await get(origin, { allowPrivate: [origin] });
    await get(`http://localhost:${port}`, { allowPrivate: ["LOCALHOST"] });
    for (const allowPrivate of [[origin], ["127.0.0.1"], false])
      await expect(get(`http://localhost:${port}`, { allowPrivate })).rejects.toThrow(
        "not a public",
      );
    for (const allowPrivate of [origin, [`${origin}/path`], [`localhost:${port}`]])
      await expect(get(origin, { allowPrivate } as never)).rejects.toThrow(llm.UsageError);
    expect(requests).toHaveLength(2);
  });

  test("does not let an allowed origin redirect to another private one", async () => {
    const { origin, port, requests } = await privateSite();
    for (const target of [origin, `http://localhost:${port}`]) {
      const first = await redirectTo(target);
      await expect(get(first, { allowPrivate: [first] })).rejects.toThrow(/allowPrivate/);
    }
    expect(requests).toEqual([]);
    expect(await get(await redirectTo(origin), LOCAL)).toMatchObject({ data: "1" });
  });

  test("gives up on a loop of redirects, and on one to a file", async () => {
    for (const [location, reason] of [
      ["/again", "more than 20 times"],
      [pathToFileURL(file("a.txt", "a")).href, "not a plain http"],
    ] as const) {
      const first = await redirectTo(location);
      await expect(get(first, { allowPrivate: [first] })).rejects.toThrow(reason);
    }
  });

  test("never takes the start of a stalled body for the whole", async () => {
    const origin = await serve(({ socket }) => socket.write("HTTP/1.1 200 OK\r\n\r\nstart"));
    await expect(get(origin, { ...LOCAL, timeoutMs: 50 })).rejects.toThrow("took over 50 ms");
  });
});

test("a download's headers stay with their origin", async () => {
  const seen: unknown[] = [];
  const second = await serve(
    ({ headers }, reply) => (seen.push(headers.authorization), reply.end(PNG)),
  );
  const first = await serve(({ headers }, reply) => {
    seen.push(headers.authorization);
    reply.writeHead(307, { location: second }).end();
  });
  await llm.Image.download(first, {
    allowPrivate: [first, second],
    headers: { authorization: "a" },
  });
  expect(seen).toEqual(["a", undefined]);
});

test("a fetch that follows redirects by itself gives nothing from another origin", async () => {
  const location = await serve((_request, reply) => reply.end(PNG));
  const first = await serve((_request, reply) => reply.writeHead(302, { location }).end());
  await expect(
    llm.Image.download(first, { allowPrivate: [first], fetch: (url) => fetch(url) }),
  ).rejects.toThrow("not followed to another origin");
});

test("what a download's fetch throws is stripped of credentials", async () => {
  const origin = await serve(() => {});
  const error = await llm.Image.download(`${origin}/9CANARY7f3e1b/a.png?sig=CANARY-query`, {
    ...LOCAL,
    headers: { "x-key": "CANARY-header" },
    fetch: (url, init) =>
      Promise.reject(Object.assign(new Error(`No ${url} ${inspect(init.headers)}`), { url })),
  }).catch((thrown) => thrown);
  expect(error.message).toContain("/[redacted]/a.png could not be read: No ");
  expect(inspect(error)).not.toContain("CANARY");
});

test("an ESM bundle checks addresses too", async () => {
  const origin = await serve((_request, reply) => reply.end(PNG));
  const project = new Project({
    "main.mjs": `import { llm } from "toolscope";
      for (const allowPrivate of [false, true])
        console.log(await llm.Image.download("${origin}", { allowPrivate }).then(({ type }) => type, ({ message }) => /not a public/.test(message)));`,
  });
  const flags = ["--bundle", "--platform=node", "--format=esm", "--outfile=out.mjs"];
  await project.output("esbuild", ["main.mjs", ...flags]);
  expect(await project.output("node", ["out.mjs"])).toBe("true\nimage\n");
});

test("fromUrl only refers", () => {
  const url = "https://example.com/a.png";
  expect([llm.Image.fromUrl(url).source, llm.Document.fromUrl(new URL(url)).source]).toEqual([
    { type: "url_image_source", url },
    { type: "url_document_source", url },
  ]);
  expect(() => llm.Image.fromUrl("a.png")).toThrow("fromFile");
});
