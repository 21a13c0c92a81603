import { llm } from "toolscope";

/** An MCP server could not be reached, or gave an answer that cannot be used. */
export class MCPError extends llm.LLMError {
  override name = "MCPError";

  /**
   * @param status The HTTP status, if the server refused the request with one.
   * @param code The JSON-RPC error code, if the server answered with one.
   */
  constructor(
    message: string,
    readonly status?: number,
    readonly code?: number,
  ) {
    super(message);
  }
}
