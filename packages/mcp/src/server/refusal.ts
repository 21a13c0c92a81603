/** The answer to an HTTP request that is not served, in the form that MCP clients read. */
export function refusal(status: number, message: string, code = -32000): Response {
  const headers = status === 405 ? { allow: "POST, DELETE" } : undefined;
  return Response.json({ jsonrpc: "2.0", id: null, error: { code, message } }, { status, headers });
}
