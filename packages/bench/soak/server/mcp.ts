import type { ServerResponse } from "node:http";

interface RpcRequest {
  id?: number;
  method: string;
  params?: { protocolVersion?: string };
}

let lastTool = 0;

/** An MCP server whose list of tools has no last page. The URL ends in the size of a page. */
export function sendEndlessTools(url: string, body: string, reply: ServerResponse): void {
  const { id, method, params } = JSON.parse(body || "{}") as RpcRequest;
  if (id === undefined) return void reply.writeHead(body ? 202 : 405).end();
  const tools = Array.from({ length: Number(url.split("/").at(-1)) }, () => ({
    name: `tool_${++lastTool}`,
    inputSchema: { type: "object" },
  }));
  const result =
    method === "initialize"
      ? {
          protocolVersion: params?.protocolVersion,
          capabilities: { tools: {} },
          serverInfo: { name: "endless", version: "1" },
        }
      : { tools, nextCursor: String(lastTool) };
  reply.setHeader("content-type", "application/json");
  reply.end(JSON.stringify({ jsonrpc: "2.0", id, result }));
}
