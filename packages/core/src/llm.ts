export { ask, type AskContent } from "./calls/ask";
export type { PromptOptions } from "./calls/invoke";
export type { PendingResponse } from "./calls/lazy-response";
export { call, type CallOptions } from "./decorators/call";
export { prompt } from "./decorators/prompt";
export { tool, type ToolDecorator } from "./decorators/tool";
export { LLMError, SchemaError, UsageError } from "./errors/base";
export * from "./errors/provider";
export * from "./errors/tool";
export * as messages from "./messages/builders";
export { FinishReason, type Usage } from "./messages/chunks";
export type * from "./messages/content";
export type * from "./messages/message";
export { ToolOutput } from "./messages/tool-output";
export {
  type Middleware,
  type ModelRequest,
  type RequestMiddleware,
  use,
} from "./models/middleware";
export { Model, type ModelLike, type RequestOptions } from "./models/model";
export type { Params, ProviderOptions } from "./providers/provider";
export { type ProviderId, registerProvider, resetProviderRegistry } from "./providers/registry";
export type { Reply } from "./responses/accumulator";
export { type LoopOptions, Response, ToolLoopLimitError } from "./responses/response";
export type { JsonSchema } from "./schema/json-schema";
export { Context } from "./tools/context";
export type { ToolOptions } from "./tools/definition";
export type { FunctionTool } from "./tools/function-tool";
export type { ToolMiddleware, ToolRun } from "./tools/pipeline";
export { toolsOf } from "./tools/service-tools";
export type { ExecuteOptions, Tool } from "./tools/tool";
export { Toolkit, type Tools } from "./tools/toolkit";
