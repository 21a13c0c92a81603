import type { llm } from "toolscope";

// A doc comment survives into the declarations, which then compile without the client SDK.
// prettier-ignore
/** The official SDK's `Client`.
 * @ts-ignore */
export type Session = import("@modelcontextprotocol/client").Client;

/** An open connection to an MCP server. Close it, or declare it with `await using`. */
export interface MCPClient {
  /** The SDK's client, for resources and prompts. A tool that is called through it skips the pipeline. */
  readonly session: Session;
  /** The server's tools, as ordinary tools. They work while this client is open. */
  listTools<Deps = unknown>(options?: ListToolsOptions<Deps>): Promise<llm.Tool[]>;
  /** Ends the connection, and the process that `stdioClient` started. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

/** A form that a server wants a person to fill in or, if it has no fields, to confirm. */
export interface Elicitation {
  readonly message: string;
  readonly requestedSchema: llm.JsonSchema;
  /** Aborts when the answer is no longer wanted. */
  readonly signal: AbortSignal;
}

/** The person's answer to an `Elicitation`. */
export interface ElicitationAnswer {
  action: "accept" | "decline" | "cancel";
  content?: Record<string, string | number | boolean | string[]>;
}

/** What every client takes. */
export interface ClientOptions {
  /** How long connecting and each page of tools may take, and the tools' default `timeoutMs`. Defaults to 60,000. */
  readTimeoutMs?: number | undefined;
  /** `"auto"` tries revision 2026-07-28 first, and `"legacy"` does not. Only streamable HTTP defaults to `"auto"`. */
  protocol?: "auto" | "legacy" | undefined;
  /** Answers the server's questions. Without it, the server is told that it cannot ask any. */
  elicit?: ((question: Elicitation) => ElicitationAnswer | Promise<ElicitationAnswer>) | undefined;
}

/** What `streamableHttpClient` and `sseClient` take. */
export interface HttpClientOptions extends ClientOptions {
  /** Sent with every request, and kept out of errors. */
  headers?: Readonly<Record<string, string>> | undefined;
  /** Replaces the global `fetch`, as for a proxy or a token that changes. */
  fetch?: ((url: string | URL, init?: RequestInit) => Promise<Response>) | undefined;
}

/** How to start a server. No shell is used. */
export interface StdioServerParameters {
  command: string;
  args?: readonly string[] | undefined;
  /** Added to the few variables that are inherited, such as `PATH` and `HOME`. */
  env?: Readonly<Record<string, string | undefined>> | undefined;
  cwd?: string | undefined;
  /** Where the server's log goes; a number is a file descriptor. Defaults to `"inherit"`. */
  stderr?: "inherit" | "ignore" | number | undefined;
}

/** A tool as its server lists it. */
export interface ListedTool {
  readonly name: string;
  readonly description?: string;
  readonly inputSchema?: unknown;
  /** The server's own claims, which are only as good as the server. */
  readonly annotations?: {
    readonly title?: string;
    readonly readOnlyHint?: boolean;
    readonly destructiveHint?: boolean;
    readonly idempotentHint?: boolean;
    readonly openWorldHint?: boolean;
  };
  readonly execution?: { readonly taskSupport?: string };
}

/** The options of `llm.tool`, for a remote tool. */
export type RemoteToolOptions<Deps = unknown> = llm.ToolOptions<
  llm.ToolRequest<Record<string, unknown>, llm.Context<Deps>, undefined>
>;

/** What `listTools` takes. Tools are named as the server names them. */
export interface ListToolsOptions<Deps = unknown> extends Pick<
  RemoteToolOptions<Deps>,
  "authorize" | "write" | "timeoutMs"
> {
  /** The only tools to take. */
  include?: readonly string[] | undefined;
  /** Tools to leave out. */
  exclude?: readonly string[] | undefined;
  /** Put before each name, to keep two servers' tools apart. */
  prefix?: string | undefined;
  /** Options for single tools. They replace the shared ones, except that both `authorize` functions must agree. */
  overrides?:
    | Readonly<Record<string, RemoteToolOptions<Deps>>>
    | ((tool: ListedTool) => RemoteToolOptions<Deps> | undefined)
    | undefined;
  /** Told of each tool that is left out because it cannot be used. Defaults to a process warning. */
  onUnusable?: ((error: llm.SchemaError, tool: ListedTool) => void) | undefined;
}
