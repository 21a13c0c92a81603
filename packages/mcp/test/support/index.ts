import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach } from "@jest/globals";
import { type HttpClientOptions, streamableHttpClient } from "@toolscope/mcp";
import { llm } from "toolscope";

const open: { close(): unknown }[] = [];
afterEach(async () => {
  for (const each of open.splice(0).reverse()) await each.close();
});

export function closedAfterTest<Resource extends { close(): unknown }>(resource: Resource) {
  open.push(resource);
  return resource;
}

export async function listen(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  closedAfterTest({ close: () => server.close().closeAllConnections() });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
}

export function run(tools: llm.Tool[], name: string, args = {}, options?: llm.ExecuteOptions) {
  const toolCall = { type: "tool_call", id: "1", name, args: JSON.stringify(args) } as const;
  return new llm.Toolkit(tools).execute(toolCall, options);
}

export async function until(holds: () => unknown) {
  for (let tries = 0; !(await holds()); tries++) {
    if (tries === 1000) throw new Error(`It never became true that ${String(holds)}`);
    await sleep(10);
  }
}

type Answers = Record<string, (params: any) => object>;

/** A client of a hand-written server, which can say what no SDK would. */
export async function clientOf(answers: Answers, options?: HttpClientOptions) {
  const all: Answers = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "odd", version: "1" },
    }),
    "tools/call": (params) => ({ content: [{ type: "text", text: JSON.stringify(params) }] }),
    ...answers,
  };
  const url = await listen((request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    void json(request).then(({ id, method, params }: any) => {
      if (id === undefined) return response.writeHead(202).end();
      const answer: any = all[method]?.(params) ?? { error: { code: -32601, message: "Unknown" } };
      if (answer.hangUp) return response.destroy();
      if (answer.status) return response.writeHead(answer.status).end(answer.body);
      const body = { jsonrpc: "2.0", id, ...(answer.error ? answer : { result: answer }) };
      return response.setHeader("content-type", "application/json").end(JSON.stringify(body));
    });
  });
  return closedAfterTest(await streamableHttpClient(url, options));
}

export const listing = (...tools: (string | object)[]) => ({
  "tools/list": () => ({
    tools: tools.map((tool) =>
      typeof tool === "string" ? { name: tool, inputSchema: { type: "object" } } : tool,
    ),
  }),
});
