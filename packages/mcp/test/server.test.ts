import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as V1Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as V1Stdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as V1Http } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { streamableHttpHandler } from "@toolscope/mcp";
import { llm } from "toolscope";
import { closedAfterTest, listen, until } from "./support";
import { PNG, Shop } from "./support/shop";

const INFO = { name: "test", version: "1" };
type Elicit = (request: any) => any;

async function transportFor(kind: string, role: string, isV1: boolean): Promise<any> {
  if (kind === "stdio") {
    const args = ["--import", "tsx", join(__dirname, "support/shop-stdio.ts"), role];
    const server = { command: process.execPath, args, stderr: "ignore" as const };
    return isV1 ? new V1Stdio(server) : new StdioClientTransport(server);
  }
  const handler = await streamableHttpHandler(new Shop(), {
    name: "shop",
    context: ({ request }) => new llm.Context({ deps: { role: request.headers.get("role") } }),
  });
  const url = new URL(await listen(closedAfterTest(handler)));
  const options = { requestInit: { headers: { role } } };
  return isV1 ? new V1Http(url, options) : new StreamableHTTPClientTransport(url, options);
}

async function connect(version: string, kind: string, role: string, elicit?: Elicit) {
  const capabilities = elicit ? { elicitation: {} } : {};
  const isV1 = version === "v1";
  const mode = version === "v2 on 2026" ? { pin: "2026-07-28" } : "legacy";
  const client: any = isV1
    ? new V1Client(INFO, { capabilities })
    : new Client(INFO, { capabilities, versionNegotiation: { mode } });
  if (elicit) client.setRequestHandler(isV1 ? ElicitRequestSchema : "elicitation/create", elicit);
  await client.connect(await transportFor(kind, role, isV1));
  closedAfterTest(client);
  const call = (name: string, args?: object, options?: object) =>
    client.callTool({ name, arguments: args }, ...(isV1 ? [undefined, options] : [options]));
  const say = async (name: string, args?: object) => {
    const { content, isError } = await call(name, args);
    return `${isError ? "error: " : ""}${content[0].text}`;
  };
  return { client, call, say };
}

describe.each(
  ["v1", "v2 on 2025", "v2 on 2026"].flatMap((version) => [
    [version, "stdio"],
    [version, "HTTP"],
  ]),
)("the official client %s over %s", (version, kind) => {
  test("gets the tools behind the pipeline, and no write that it cannot confirm", async () => {
    const { client, call, say } = await connect(version, kind, "guest");
    const { tools } = await client.listTools();
    expect(client.getServerVersion().name).toBe("shop");
    expect(tools[0]).toMatchObject({
      name: "price",
      description: "Prices an order.",
      inputSchema: { properties: { count: { minimum: 1 } }, required: ["count"] },
      annotations: { readOnlyHint: true },
    });
    expect(tools[1].annotations).toBeUndefined();
    expect(tools[3]).toMatchObject({ name: "refund", annotations: { readOnlyHint: false } });

    expect(await say("price", { count: 2 })).toBe('{"total":6}');
    expect(await say("price", { count: 0 })).toMatch(/^error: .*invalid:\n- count/);
    expect(await say("price", { count: 1, free: true })).toMatch(/^error: .*invalid:\n.*free/);
    for (const count of [2 ** 62, 2 ** 80])
      expect(await say("price", { count })).toMatch(/^error: .*invalid:\n- count/);
    expect(await say("price", { count: 1e22 })).toBe('{"total":3e+22}');
    expect(await say("fail", { onPurpose: true })).toBe("error: Sold out.");
    expect(await say("fail", { onPurpose: false })).toBe('error: Tool "fail" failed.');
    expect(await say("takings")).toMatch(/^error: .*not authorized/);
    expect(await say("refund", { amount: 5 })).toMatch(/^error: .*denied.*no elicitation/);
    expect(await say("news")).toBe("");
    expect((await call("photo")).content).toEqual([
      { type: "text", text: "The shop." },
      { type: "image", data: PNG, mimeType: "image/png" },
    ]);
    await expect(call("events")).rejects.toMatchObject({ code: -32602 });
  });

  test("has its context, confirms writes and cancels calls", async () => {
    const actions = ["decline", "cancel", "accept"];
    const asked: string[] = [];
    const { call, say } = await connect(version, kind, "manager", ({ params }) => {
      asked.push(params.message);
      return { action: actions.shift() };
    });
    expect(await say("takings")).toBe("Shown to a manager.");

    expect(await say("refund", { amount: "all" })).toMatch(/^error: .*invalid/);
    expect(await say("refund", { amount: 1, note: "\u202e" })).toMatch(/^error: .*denied/);
    expect(await say("refund", { amount: 2 })).toMatch(/^error: .*denied/);
    expect(await say("refund", { amount: 3 })).toBe("Refunded.");
    expect(asked).toEqual(
      ['{"amount":1,"note":"\\u{202e}"}', '{"amount":2,"note":""}', '{"amount":3,"note":""}'].map(
        (args) => `Run refund with these arguments?\n${args}`,
      ),
    );
    expect(await say("news")).toBe("refunded 3");

    const controller = new AbortController();
    const waiting = call("wait", {}, { signal: controller.signal });
    await until(async () => (await say("news")) === "waiting");
    controller.abort();
    await expect(waiting).rejects.toThrow(/abort/i);
    await until(async () => (await say("news")) === "aborted");
  });
});
