import { randomUUID } from "node:crypto";
import type {
  McpHandlerRequestOptions,
  Server,
  WebStandardStreamableHTTPServerTransport as Transport,
} from "@modelcontextprotocol/server";
import type { ServerSdk } from "../peers";
import { refusal } from "./refusal";

/**
 * Serves clients of the 2025 revisions. They send a cancellation or an elicitation's answer in a
 * request of its own, which only a session can lead back to the call.
 */
export class Sessions {
  /** By id, the longest idle first. */
  readonly #open = new Map<string, { transport: Transport; clientId: string | undefined }>();

  constructor(
    private readonly sdk: ServerSdk,
    private readonly newServer: () => Server,
    private readonly limit: number,
  ) {}

  /** Undefined for a request that neither opens a session nor belongs to one. */
  serve(request: Request, options: McpHandlerRequestOptions): Promise<Response> | undefined {
    if (this.limit === 0) return undefined;
    if (this.sdk.isInitializeRequest(options.parsedBody)) return this.#start(request, options);
    const id = request.headers.get("mcp-session-id");
    return id === null ? undefined : this.#resume(id, request, options);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open.values()].map(({ transport }) => transport.close()));
  }

  async #start(request: Request, options: McpHandlerRequestOptions): Promise<Response> {
    const transport: Transport = new this.sdk.WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: async (id) => {
        this.#open.set(id, { transport, clientId: options.authInfo?.clientId });
        if (this.#open.size <= this.limit) return;
        const [idlestId, idlest] = this.#open.entries().next().value!;
        this.#open.delete(idlestId);
        await idlest.transport.close();
      },
    });
    const server = this.newServer();
    server.onclose = (): void => void this.#open.delete(transport.sessionId!);
    await server.connect(transport);
    return transport.handleRequest(request, options);
  }

  async #resume(
    id: string,
    request: Request,
    options: McpHandlerRequestOptions,
  ): Promise<Response> {
    const session = this.#open.get(id);
    if (!session || session.clientId !== options.authInfo?.clientId)
      return refusal(404, "This MCP session has ended. Connect again.");
    this.#open.delete(id);
    this.#open.set(id, session);
    const { transport } = session;
    const response = await transport.handleRequest(request, options);
    // A cancelled call is never answered, so its stream would hold a socket open.
    const { parsedBody } = options;
    if (this.sdk.isSpecType.CancelledNotification(parsedBody)) {
      const { requestId } = parsedBody.params;
      if (requestId !== undefined) transport.closeSSEStream(requestId);
    }
    return response;
  }
}
