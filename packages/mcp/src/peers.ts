import type * as Client from "@modelcontextprotocol/client";
import type * as ClientStdio from "@modelcontextprotocol/client/stdio";
import type * as Node from "@modelcontextprotocol/node";
import type * as Server from "@modelcontextprotocol/server";
import type * as ServerStdio from "@modelcontextprotocol/server/stdio";
import { llm } from "toolscope";

// Each `require` is a literal inside `try`, so that a bundler passes over one that is not installed.

export type ClientSdk = typeof Client & typeof ClientStdio;
export type ServerSdk = typeof Server & typeof ServerStdio;

/** The name and version that Toolscope gives itself in a handshake. */
export const IDENTITY = { name: "toolscope", version: "0.1.0" };

export function loadClientSdk(): ClientSdk {
  try {
    return {
      ...require("@modelcontextprotocol/client"),
      ...require("@modelcontextprotocol/client/stdio"),
    };
  } catch (cause) {
    throw missing("An MCP client", "client", cause);
  }
}

export function loadServerSdk(): ServerSdk {
  try {
    return {
      ...require("@modelcontextprotocol/server"),
      ...require("@modelcontextprotocol/server/stdio"),
    };
  } catch (cause) {
    throw missing("An MCP server", "server", cause);
  }
}

export function loadNodeSdk(): typeof Node {
  try {
    return require("@modelcontextprotocol/node");
  } catch (cause) {
    throw missing("streamableHttpHandler", "node", cause);
  }
}

function missing(subject: string, half: string, cause: unknown): llm.UsageError {
  const name = `@modelcontextprotocol/${half}`;
  return new llm.UsageError(
    `${subject} needs ${name}, which could not be loaded. Run: npm install ${name}`,
    { cause },
  );
}
