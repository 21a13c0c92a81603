import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { describe, expect, jest, test } from "@jest/globals";
import {
  type HttpClientOptions,
  type HttpServerOptions,
  streamableHttpClient,
  streamableHttpHandler,
} from "@toolscope/mcp";
import { llm } from "toolscope";
import { closedAfterTest, listen, run, until } from "./support";
import { Shop } from "./support/shop";

const HEADERS = {
  "content-type": "application/json",
  accept: "application/json, text/event-stream",
};
const PING = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" });

async function serve(options?: HttpServerOptions) {
  const shop = new Shop();
  const handler = closedAfterTest(await streamableHttpHandler([shop], options));
  const url = await listen(handler);
  const connect = async (clientOptions?: HttpClientOptions) =>
    closedAfterTest(await streamableHttpClient(url, clientOptions));
  return { shop, handler, url, connect };
}

/** Not `fetch`, which will not send a Host of our choosing. */
async function statusOf(url: string, headers: object, body = PING) {
  const sent = httpRequest(url, { method: "POST", headers: { ...HEADERS, ...headers } }).end(body);
  const [response] = await once(sent, "response");
  return response.resume().statusCode;
}

test.each<[HttpServerOptions, object, number]>([
  [{}, {}, 200],
  [{}, { origin: "http://localhost:5173" }, 200],
  [{}, { host: "other.example" }, 403],
  [{}, { origin: "https://other.example" }, 403],
  [{}, { origin: "null" }, 403],
  [{}, { "content-type": "text/plain" }, 415],
  [{ allowedHosts: ["mcp.example"] }, { host: "mcp.example:8080" }, 200],
  [{ allowedHosts: ["mcp.example"] }, { host: "mcp.example", origin: "http://localhost" }, 403],
  [{ allowedOrigins: ["app.example"] }, { origin: "https://app.example" }, 200],
  [{ maxBodyBytes: 10 }, {}, 413],
  [{ maxBodyBytes: 10 }, { "transfer-encoding": "chunked" }, 413],
])("with %j, a request with %j gets %i", async (options, headers, status) => {
  expect(await statusOf((await serve(options)).url, headers)).toBe(status);
});

test("fetch has the same guards, and a closed handler serves nothing", async () => {
  const { handler } = await serve();
  const post = async (url: string, body: string) =>
    (await handler.fetch(new Request(url, { method: "POST", headers: HEADERS, body }))).status;
  expect(await post("http://localhost/", PING)).toBe(200);
  expect(await post("http://other.example/", PING)).toBe(403);
  expect(await post("http://localhost/", "{")).toBe(400);
  expect(await post("http://localhost/", PING + " ".repeat(4 * 1024 * 1024))).toBe(413);
  await handler.close();
  expect(await post("http://localhost/", PING)).toBe(503);
});

test.each([true, false])("it mounts on Express (JSON parser: %s)", async (hasParser) => {
  const express = require("express");
  const app = hasParser ? express().use(express.json()) : express();
  app.use((request: any, _response: unknown, next: () => void) => {
    request.auth = { token: "t", clientId: "c", scopes: ["man"] };
    request.user = "ager";
    next();
  });
  const handler = await streamableHttpHandler(new Shop(), {
    context: ({ auth, nodeRequest }) =>
      new llm.Context({ deps: { role: auth!.scopes[0] + (nodeRequest as any).user } }),
  });
  app.all("/mcp", closedAfterTest(handler));
  const client = closedAfterTest(await streamableHttpClient(await listen(app)));
  expect((await run(await client.listTools(), "takings")).output).toBe("Shown to a manager.");
});

test.each<[HttpServerOptions | object, RegExp]>([
  [{ port: 1 }, /no option "port"/],
  [{ allowedHosts: ["https://mcp.example"] }, /no scheme, port or wildcard/],
  [{ context: undefined }, /context that is not a function/],
])("the options %j are refused at the start", async (options, message) => {
  await expect(streamableHttpHandler(new Shop(), options)).rejects.toThrow(message);
});

test("services that cannot be served are refused at the start", async () => {
  await expect(streamableHttpHandler({})).rejects.toThrow(/no @tool methods/);
  await expect(streamableHttpHandler([new Shop(), new Shop()])).rejects.toThrow(/Two tools/);
  await expect(streamableHttpHandler(new llm.WebSearchTool())).rejects.toThrow(/only a provider/);
});

test("context can refuse a request, and its faults are for the app alone", async () => {
  const onError = jest.fn();
  const { connect } = await serve({
    onError,
    context({ request }) {
      const key = request.headers.get("key");
      if (key === "throw") throw new Error("password=hunter2");
      return key === "forget" ? (undefined as never) : new Response(null, { status: 401 });
    },
  });
  await expect(connect()).rejects.toMatchObject({ status: 401 });
  for (const key of ["throw", "forget"]) {
    await expect(connect({ headers: { key }, protocol: "legacy" })).rejects.toMatchObject({
      status: 500,
      message: expect.not.stringContaining("hunter2"),
    });
  }
  expect(onError.mock.calls.map(String)).toEqual([
    "Error: password=hunter2",
    expect.stringContaining("gave no context"),
  ]);
});

test("what middleware throws is hidden from the client", async () => {
  const onError = jest.fn();
  const { session } = await (await serve({ onError })).connect();
  const fault = new Error("password=hunter2");
  closedAfterTest({ close: llm.use({ tool: () => Promise.reject(fault) }) });
  expect(await session.callTool({ name: "news" })).toMatchObject({
    isError: true,
    content: [{ text: 'Tool "news" failed.' }],
  });
  expect(onError.mock.calls).toEqual([[fault]]);
});

describe.each(["auto", "legacy"] as const)("our own client, with protocol %s", (protocol) => {
  test("confirms through elicit", async () => {
    const { shop, connect } = await serve();
    const client = await connect({ protocol, elicit: () => ({ action: "accept" }) });
    expect(client.session.getProtocolEra()).toBe(protocol === "auto" ? "modern" : "legacy");
    await run(await client.listTools(), "refund", { amount: 4 }, { approve: () => true });
    expect(shop.events).toEqual(["refunded 4"]);
  });

  test("cancels the remote call on a timeout", async () => {
    const { shop, connect } = await serve();
    const tools = await (await connect({ protocol })).listTools({ timeoutMs: 500 });
    expect((await run(tools, "wait")).error).toBeInstanceOf(llm.ToolTimeoutError);
    await until(() => shop.events.includes("aborted"));
  });

  test("cancels it on an abort, and leaves no request open", async () => {
    const shop = new Shop();
    const handler = closedAfterTest(await streamableHttpHandler(shop));
    let open = 0;
    const url = await listen((request, response) => {
      open++;
      response.once("close", () => open--);
      handler(request, response);
    });
    const tools = await closedAfterTest(await streamableHttpClient(url, { protocol })).listTools();
    const controller = new AbortController();
    const running = run(tools, "wait", {}, { signal: controller.signal });
    await until(() => shop.events.includes("waiting"));
    controller.abort();
    expect((await running).error).toBeInstanceOf(llm.ToolCancelledError);
    await until(() => shop.events.includes("aborted") && open === 0);
  });

  test("has its call aborted when the server closes", async () => {
    const { shop, handler, connect } = await serve();
    const client = await connect({ protocol });
    const running = run(await client.listTools(), "wait");
    await until(() => shop.events.includes("waiting"));
    await handler.close();
    await until(() => shop.events.includes("aborted"));
    await client.close();
    expect((await running).error).toBeInstanceOf(llm.ToolExecutionError);
  });
});

test("an acceptance holds once, for the tool, arguments and caller that were asked about", async () => {
  const { shop, connect } = await serve();
  const sessionOf = async (authorization: string) =>
    (await connect({ headers: { authorization }, elicit: () => ({ action: "decline" }) })).session;
  const [ann, bob] = [await sessionOf("ann"), await sessionOf("bob")];
  const send = (params: object, session = ann): Promise<any> =>
    session.callTool(
      { name: "refund", arguments: { amount: 1 }, ...params },
      { allowInputRequired: true },
    );
  const accepted = async () => {
    const { requestState, inputRequests } = await send({});
    const [key] = Object.keys(inputRequests);
    return { requestState, inputResponses: { [key!]: { action: "accept" } } };
  };

  const askedAgain = [
    await send({ ...(await accepted()), arguments: { amount: 1000 } }),
    await send({ ...(await accepted()), name: "charge" }),
    await send({ ...(await accepted()), requestState: undefined }),
    await send({ ...(await accepted()), inputResponses: {} }),
    await send(await accepted(), bob),
  ];
  expect(shop.events).toEqual([]);

  const stale = await accepted();
  const clock = jest.spyOn(Date, "now").mockReturnValue(Date.now() + 11 * 60_000);
  askedAgain.push(await send(stale).finally(() => clock.mockRestore()));

  const answer = await accepted();
  await send(answer);
  askedAgain.push(await send(answer));
  expect(shop.events).toEqual(["refunded 1"]);
  expect(askedAgain.map(({ resultType }) => resultType)).toEqual(Array(7).fill("input_required"));
});

describe("sessions", () => {
  test("are bounded, the longest idle giving way, and end when their client closes", async () => {
    const { connect } = await serve({ maxSessions: 2 });
    const open = () => connect({ protocol: "legacy" });
    const [busy, idle] = [await open(), await open()];
    await busy.listTools();
    await (await open()).close();
    await open();
    await expect(idle.listTools()).rejects.toMatchObject({ status: 404 });
    expect(await busy.listTools()).not.toEqual([]);
  });

  test("belong to the client that opened them", async () => {
    const { handler } = await serve();
    let clientId = "ann";
    const client = await streamableHttpClient("http://localhost/", {
      protocol: "legacy",
      fetch: (url, init) =>
        handler.fetch(new Request(url, init), { authInfo: { clientId, token: "", scopes: [] } }),
    });
    expect(await closedAfterTest(client).listTools()).not.toEqual([]);
    clientId = "bob";
    await expect(client.listTools()).rejects.toMatchObject({ status: 404 });
  });

  test("can be done without, and then an older client cannot confirm", async () => {
    const { connect } = await serve({
      maxSessions: 0,
      context: () => new llm.Context({ deps: { role: "manager" } }),
    });
    const client = await connect({ protocol: "legacy", elicit: () => ({ action: "accept" }) });
    const tools = await client.listTools();
    expect((await run(tools, "takings")).output).toBe("Shown to a manager.");
    expect((await run(tools, "refund", { amount: 1 }, { approve: () => true })).modelText).toMatch(
      /no elicitation/,
    );
  });
});
