export { sseClient, stdioClient, streamableHttpClient } from "./client/transports";
export type * from "./client/types";
export { MCPError } from "./errors";
export { streamableHttpHandler } from "./server/http";
export { serveStdio } from "./server/stdio";
export type * from "./server/types";
