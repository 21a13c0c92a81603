export { ask, type AskContent } from "./calls/ask";
export { type Call, type CallFunction, callOf, type Prompt } from "./calls/callables";
export { checkSchemas } from "./calls/check-schemas";
export type { PromptOptions } from "./calls/invoke";
export type { PendingResponse } from "./calls/lazy-response";
export { call, type CallOptions } from "./decorators/call";
export { prompt } from "./decorators/prompt";

export { retry } from "./decorators/retry";
export { tool, type ToolDecorator, type ToolDecoratorFor } from "./decorators/tool";
export { AbortError } from "./errors/abort";
export { LLMError, MediaError, RestoreError, SchemaError, UsageError } from "./errors/base";
export { ParseError } from "./errors/parse";
export * from "./errors/provider";
export {
  type ArgumentFault,
  ToolArgumentsError,
  ToolCancelledError,
  ToolDeniedError,
  ToolError,
  ToolExecutionError,
  ToolNotFoundError,
  ToolTimeoutError,
  ToolUnauthorizedError,
} from "./errors/tool";
export { format } from "./formats/factory";
export { Format, type FormatClass, type FormatOptions, type FormatSpec } from "./formats/format";
export type { DeepPartial } from "./formats/partial-answer";
/** Builds messages: `system`, `user` and `assistant`. */
export * as messages from "./messages";
export { type Chunk, type ContentChunk, FinishReason, type Usage } from "./messages/chunks";
export type { AssistantPart, FormattingMode, Text, Thought, ToolCall } from "./messages/content";
export {
  Audio,
  type Base64AudioSource,
  type Base64ImageSource,
  Document,
  Image,
  type URLImageSource,
} from "./messages/media";
export type { DownloadOptions, MediaOptions } from "./messages/media-bytes";
export type * from "./messages/message";
export { ToolOutput } from "./messages/tool-output";

export {
  type Middleware,
  type ModelRequest,
  type RequestMiddleware,
  use,
} from "./models/middleware";
export {
  Model,
  type ModelLike,
  type RequestOptions,
  type Resumption,
  retryModel,
} from "./models/model";
export { model, modelFromContext, useModel, withModel } from "./models/override";
export type { RetryConfig, RetryOptions } from "./models/retry";
export type { ProviderId } from "./providers/presets";
export type {
  Emit,
  FormatRequest,
  Params,
  Provider,
  ProviderOptions,
  ProviderRequest,
  Thinking,
  ThinkingLevel,
  ToolSpec,
} from "./providers/provider";
export { strictObstacles } from "./providers/shared/strict-schema";
export { registerProvider, resetProviderRegistry } from "./providers/registry";
export type * from "./python-names";
export { outputParser } from "./responses/answer";
export type { ValidateOptions } from "./responses/validate";
export type { Reply } from "./responses/accumulator";
export { restore, type RestoreOptions } from "./models/restore";
export type { ResumeOptions, RetryFailure, TotalUsage } from "./responses/conversation";
export {
  ApprovalRequiredError,
  RetriesExhausted,
  StreamRestarted,
  TokenBudgetError,
  ToolLoopLimitError,
} from "./responses/errors";
export { Response } from "./responses/response";
export type {
  PartStream,
  TextStream,
  ThoughtStream,
  ToolCallStream,
} from "./responses/streaming/part-streams";
export { StreamResponse } from "./responses/streaming/stream-response";
export type { RunToolsOptions } from "./responses/tool-loop";
export type { SavedResponse } from "./responses/saved-form";
export type { JsonSchema } from "./schema/json-schema";
export { Context } from "./tools/context";
export type { ToolOptions } from "./tools/definition";
export type { FunctionTool } from "./tools/function-tool";
export type { Decision, PendingApproval } from "./tools/call-state";
export type { Origin } from "./tools/host";
export type { LimitOptions } from "./tools/limits";
export type {
  Approve,
  Authorize,
  ExecuteOptions,
  OpenDecisions,
  ToolMiddleware,
  ToolRequest,
  ToolRun,
  WriteKind,
} from "./tools/policy";
export { ProviderTool, WebSearchTool } from "./tools/provider-tool";
export { toolsOf } from "./tools/service-tools";
export type { Tool } from "./tools/tool";
export { Toolkit, type Tools } from "./tools/toolkit";
