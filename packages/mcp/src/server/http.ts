import type { IncomingMessage, ServerResponse } from "node:http";
import type { llm } from "toolscope";
import { checkOptions, type OptionRule, optionRules } from "toolscope/integration";
import { isString } from "../values";
import { loadNodeSdk, loadServerSdk, type ServerSdk } from "../peers";
import { refusal } from "./refusal";
import { Sessions } from "./sessions";
import { checkedContext, report, SERVER_RULES, serverFactory } from "./tool-server";
import type { HttpCaller, HttpServerOptions, MCPHttpHandler, Services } from "./types";

const DEFAULT_MAX_BODY_BYTES = 4 * 1024 * 1024;
const DEFAULT_MAX_SESSIONS = 1000;

const HOST_NAMES: OptionRule = [
  'a list of host names with no scheme, port or wildcard, such as ["mcp.example.com"]',
  (value) =>
    Array.isArray(value) &&
    value.every((name) => isString(name) && /^([\w.-]+|\[[\da-f:]+\])$/i.test(name)),
];
const HTTP_RULES = {
  ...SERVER_RULES,
  allowedHosts: HOST_NAMES,
  allowedOrigins: HOST_NAMES,
  maxBodyBytes: optionRules.wholeNumber(1),
  maxSessions: optionRules.wholeNumber(0),
};

/** Makes a handler that serves the tools over streamable HTTP, once their schemas are checked. */
export async function streamableHttpHandler(
  services: Services,
  options: HttpServerOptions = {},
): Promise<MCPHttpHandler> {
  checkOptions("streamableHttpHandler", options, HTTP_RULES);
  const sdk = loadServerSdk();
  const { toNodeHandler } = loadNodeSdk();
  const { context, maxBodyBytes = DEFAULT_MAX_BODY_BYTES } = options;
  const contexts = new WeakMap<Request, llm.Context>();
  const newServer = await serverFactory(sdk, services, options, ({ http }) =>
    contexts.get(http!.req!),
  );
  const sessions = new Sessions(sdk, newServer, options.maxSessions ?? DEFAULT_MAX_SESSIONS);
  const sessionless = sdk.createMcpHandler(newServer);
  let isClosed = false;

  async function serve(caller: HttpCaller): Promise<Response> {
    const { request, auth: authInfo } = caller;
    if (isClosed) return refusal(503, "This MCP server has been closed.");
    const foreign = refuseForeign(sdk, request, options);
    if (foreign) return foreign;
    // This server sends nothing unasked, so it has no stream for a GET to open.
    if (request.method !== "POST" && request.method !== "DELETE")
      return refusal(405, "This MCP server takes POST and DELETE. Use a streamable HTTP client.");
    if (context) {
      const made = await context(caller);
      if (made instanceof Response) return made;
      contexts.set(request, checkedContext(made));
    }
    const parsedBody = await readJson(sdk, request, maxBodyBytes);
    if (parsedBody instanceof Response) return parsedBody;
    const extra = { authInfo, parsedBody };
    return sessions.serve(request, extra) ?? sessionless.fetch(request, extra);
  }

  const fetchFor =
    (nodeRequest?: IncomingMessage): MCPHttpHandler["fetch"] =>
    (request, { authInfo: auth } = {}) =>
      serve({ request, auth, nodeRequest }).catch((error: unknown) => {
        report(options, error);
        return refusal(500, "The MCP server failed.", sdk.ProtocolErrorCode.InternalError);
      });

  function listener(request: IncomingMessage & { body?: unknown }, response: ServerResponse): void {
    const adapt = toNodeHandler({ fetch: fetchFor(request) }, { maxRequestBodySize: maxBodyBytes });
    // A body parser such as express.json() may have read the stream already.
    adapt(request, response, request.readableEnded ? request.body : undefined).catch(
      (error: unknown) => report(options, error),
    );
  }

  async function close(): Promise<void> {
    isClosed = true;
    await Promise.all([sessions.close(), sessionless.close()]);
  }

  return Object.assign(listener, { fetch: fetchFor(), close, [Symbol.asyncDispose]: close });
}

/** Stops DNS rebinding, by which a web page reaches a private server under the page's own name. */
function refuseForeign(
  sdk: ServerSdk,
  { headers, url }: Request,
  {
    allowedHosts = sdk.localhostAllowedHostnames(),
    allowedOrigins = allowedHosts,
  }: HttpServerOptions,
): Response | undefined {
  const host = sdk.validateHostHeader(headers.get("host") ?? new URL(url).host, [...allowedHosts]);
  if (!host.ok) return refusal(403, `${host.message}. The server must list it in allowedHosts.`);
  const origin = sdk.validateOriginHeader(headers.get("origin"), [...allowedOrigins]);
  if (origin.ok) return undefined;
  return refusal(403, `${origin.message}. The server must list it in allowedOrigins.`);
}

/** The body, or the `Response` that refuses it. */
async function readJson(sdk: ServerSdk, request: Request, maxBytes: number): Promise<unknown> {
  if (request.method !== "POST") return undefined;
  const body = await sdk.readRequestBody(request, maxBytes);
  if (body.tooLarge)
    return refusal(413, `The request is over ${maxBytes} bytes. Send less, or raise maxBodyBytes.`);
  try {
    return JSON.parse(body.text);
  } catch {
    return refusal(400, "The request's body is not JSON.", sdk.ProtocolErrorCode.ParseError);
  }
}
