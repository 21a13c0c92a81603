import type { CallToolResult, Client, StandardSchemaV1, Tool } from "@modelcontextprotocol/client";
import { llm } from "toolscope";
import { isRecord } from "toolscope/integration";
import { MCPError } from "../errors";
import { isString, MAX_TIMER_MS } from "../values";
import type { Endpoint } from "./endpoint";
import { errorText } from "./results";
import type { ListedTool } from "./types";

const MAX_PAGES = 1000;
const MAX_TOOLS = 10_000;
const INVALID_PARAMS = -32602;

// The SDK's own schema refuses a whole page for one odd tool.
const AS_SENT: StandardSchemaV1<unknown, Record<string, unknown>> = {
  "~standard": {
    version: 1,
    vendor: "toolscope",
    validate: (value) => ({ value: isRecord(value) ? value : {} }),
  },
};

/** The two requests that tools need, with errors that are safe to show. */
export class Connection {
  constructor(
    readonly session: Client,
    readonly endpoint: Endpoint,
    readonly readTimeoutMs: number,
  ) {}

  /** Every page of the server's tools. */
  async list(): Promise<ListedTool[]> {
    this.#checkOpen("list its tools");
    if (!this.session.getServerCapabilities()?.tools) return [];
    const found = new Map<string, ListedTool>();
    const cursors = new Set<string>();
    let cursor: string | undefined;
    do {
      const { tools, nextCursor } = await this.#page(cursor);
      for (const tool of tools) found.set(tool.name, tool);
      if (!nextCursor) return [...found.values()];
      if (cursors.has(nextCursor)) break;
      cursors.add((cursor = nextCursor));
    } while (cursors.size < MAX_PAGES && found.size <= MAX_TOOLS);
    throw new MCPError(
      `${this.endpoint.label} has a list of tools that does not end (stopped after ${found.size} tools). Correct its nextCursor.`,
    );
  }

  /** Calls a tool by the server's name for it. What the model may read is thrown as a `ToolError`. */
  async call(
    { name, inputSchema }: ListedTool,
    localName: string,
    args: Record<string, unknown>,
    signal: AbortSignal,
  ): Promise<CallToolResult> {
    const action = `run "${name}"`;
    this.#checkOpen(action);
    const toolDefinition = { name, inputSchema: inputSchema ?? {} } as Tool;
    const result = await this.session
      // The pipeline's time limit is the only one, and arrives through the signal.
      .callTool({ name, arguments: args }, { signal, timeout: MAX_TIMER_MS, toolDefinition })
      .catch((thrown: unknown) => {
        throw this.#callFailure(action, localName, thrown);
      });
    if (result.isError) throw new llm.ToolError(this.endpoint.redact(errorText(result)));
    return result;
  }

  async #page(cursor: string | undefined): Promise<{ tools: ListedTool[]; nextCursor?: string }> {
    try {
      const { tools, nextCursor } = await this.session.request(
        { method: "tools/list", params: cursor === undefined ? {} : { cursor } },
        AS_SENT,
        { timeout: this.readTimeoutMs },
      );
      if (!Array.isArray(tools) || !tools.every((tool) => isRecord(tool) && isString(tool.name)))
        throw new Error("its answer is not a list of tools that each have a name");
      return { tools, nextCursor: isString(nextCursor) ? nextCursor : undefined };
    } catch (thrown) {
      throw this.endpoint.failure("list its tools", thrown);
    }
  }

  #callFailure(action: string, localName: string, thrown: unknown): Error {
    const cause = this.endpoint.failure(action, thrown);
    if (cause.code === INVALID_PARAMS)
      return new llm.ToolError(this.endpoint.reasonOf(thrown), { cause });
    const wasRefused = cause.code !== undefined || (cause.status ?? 500) < 500;
    if (wasRefused) return cause;
    const reason =
      "its server gave no usable answer. Check whether the call took effect before making it again.";
    return Object.assign(new llm.ToolCancelledError(localName, true, reason), { cause });
  }

  #checkOpen(action: string): void {
    if (this.session.transport) return;
    throw new MCPError(
      `${this.endpoint.label} cannot ${action}, because the connection is closed. Keep the client open while its tools are in use, or connect again.`,
    );
  }
}
