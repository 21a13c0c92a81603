import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { llm } from "toolscope";
import { MIB } from "../check.js";
import { ANY_VALUE, type Cases, expectRefusal, jsonOfSize } from "./case.js";

function endlessTools(pageSize: number, stopsAfter: number): Cases[string] {
  return async (origin) => {
    // Imported here, to keep the MCP SDK out of the other cases' memory.
    const { streamableHttpClient } = await import("@toolscope/mcp");
    const client = await streamableHttpClient(`${origin}/mcp/${pageSize}`, { protocol: "legacy" });
    await expectRefusal(client.listTools(), "MCPError", new RegExp(`after ${stopsAfter} tools`));
    await client.close();
  };
}

export const mcpCases: Cases = {
  "An MCP list of over 1,000 pages": endlessTools(1, 1000),
  "An MCP list of over 10,000 tools": endlessTools(1000, 11_000),
  async "An MCP request over 4 MiB"() {
    const { streamableHttpHandler } = await import("@toolscope/mcp");
    const handler = await streamableHttpHandler([
      llm.tool({ name: "probe", parameters: ANY_VALUE, run: () => "Done." }),
    ]);
    const server = createServer(handler).listen(0, "127.0.0.1");
    await once(server, "listening");
    const { status } = await fetch(
      `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`,
      {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: jsonOfSize(4 * MIB + 1),
      },
    );
    await handler.close();
    server.close().closeAllConnections();
    assert(status === 413, `the status was ${status}`);
  },
};
