import type { IncomingMessage, ServerResponse } from "node:http";
import type { llm } from "toolscope";

/** What a server exposes: a service, or anything else that `tools` can list, or a list of those. */
export type Services = object | llm.Tools;

/** What both kinds of server take. */
export interface ServerOptions {
  /** The server's name, as clients show it. Defaults to "toolscope". */
  name?: string | undefined;
  /** The server's version, as clients show it. */
  version?: string | undefined;
  /** Advice on using the tools, which a client may give to its model. */
  instructions?: string | undefined;
  /** Told of failures outside a tool, such as a throw in `context` or middleware. Defaults to `console.error`. */
  onError?: ((error: unknown) => void) | undefined;
}

/** What `serveStdio` takes. */
export interface StdioServerOptions extends ServerOptions {
  /** Makes the context of each call. */
  context?: () => llm.Context | Promise<llm.Context>;
}

/** A verified access token, as the SDK's authentication middleware describes it. */
export interface AuthInfo {
  token: string;
  clientId: string;
  scopes: string[];
  expiresAt?: number;
  extra?: Record<string, unknown>;
}

/** One HTTP request, as `context` sees it. */
export interface HttpCaller {
  /** For its headers and URL. Leave its body unread. */
  readonly request: Request;
  /** What earlier middleware set as `req.auth`, or the `authInfo` given to `fetch`. */
  readonly auth: AuthInfo | undefined;
  /** Node's request, with whatever else middleware put on it. Undefined under `fetch`. */
  readonly nodeRequest: IncomingMessage | undefined;
}

/** What `streamableHttpHandler` takes. */
export interface HttpServerOptions extends ServerOptions {
  /** Makes the context of each HTTP request. To refuse the request, return a `Response`, such as a 401. */
  context?: (caller: HttpCaller) => llm.Context | Response | Promise<llm.Context | Response>;
  /** The host names that the server answers to. Defaults to `localhost`, `127.0.0.1` and `[::1]`. */
  allowedHosts?: readonly string[] | undefined;
  /** The host names of the web pages that may call it. Defaults to `allowedHosts`. */
  allowedOrigins?: readonly string[] | undefined;
  /** The size limit of a request's body. Defaults to 4 MiB. */
  maxBodyBytes?: number | undefined;
  /** How many clients of the 2025 revisions have a session; the longest idle gives way. Defaults to 1,000, and 0 keeps none. */
  maxSessions?: number | undefined;
}

/** A server that is running. */
export interface MCPServer {
  /** Stops serving, and aborts the calls that are running. */
  close(this: void): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

/** A request listener for `node:http` and Express. */
export interface MCPHttpHandler extends MCPServer {
  (request: IncomingMessage, response: ServerResponse): void;
  /** The same handler, for frameworks that use `Request` and `Response`. */
  fetch(this: void, request: Request, options?: { authInfo?: AuthInfo }): Promise<Response>;
}
