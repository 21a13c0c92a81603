export { ask, type AskContent, type AskOptions } from "./calls/ask";
export { type Call, type CallFunction, callOf, type Prompt } from "./calls/callables";
export { checkSchemas } from "./calls/check-schemas";
export type { PendingResponse } from "./calls/lazy-response";
export type { PromptOptions } from "./calls/recipe";
export { restore, type RestoreOptions } from "./calls/restore";
export type { Reply } from "./conversation/accumulator";
export { outputParser } from "./conversation/answer";
export { Model, type ModelLike, type Resumption, retryModel } from "./conversation/model";
export { type PriceLibrary, usePriceLibrary } from "./conversation/money/price-library";
export type { Price, Prices } from "./conversation/money/prices";
export type { RequestOptions, ResumeOptions } from "./conversation/options";
export { model, modelFromContext, useModel, withModel } from "./conversation/override";
export { Response } from "./conversation/response";
export type { RetryConfig, RetryFailure, RetryOptions } from "./conversation/retry";
export { Run } from "./conversation/run";
export type {
  PartStream,
  TextStream,
  ThoughtStream,
  ToolCallStream,
} from "./conversation/streaming/part-streams";
export { StreamResponse } from "./conversation/streaming/stream-response";
export type { RunToolsOptions } from "./conversation/tool-loop";
export type { ValidateOptions } from "./conversation/validate";
export { call, type CallOptions } from "./decorators/call";
export { prompt } from "./decorators/prompt";
export { retry } from "./decorators/retry";
export { tool, type ToolDecorator, type ToolDecoratorFor } from "./decorators/tool";
export { Context } from "./environment/context";
export type { NestedEvent, RunEnd, RunEvent, RunInfo } from "./environment/events";
export type { Origin } from "./environment/host";
export type {
  Middleware,
  ModelRequest,
  OpenDecisions,
  RequestMiddleware,
  ToolAttempt,
  ToolMiddleware,
} from "./environment/middleware";
export { registerProvider, resetProviderRegistry, use } from "./environment/process";
export { AbortError } from "./errors/abort";
export { LLMError, MediaError, RestoreError, SchemaError, UsageError } from "./errors/base";
export { ParseError } from "./errors/parse";
export * from "./errors/provider";
export {
  ApprovalRequiredError,
  CostBudgetError,
  RetriesExhausted,
  StreamRestarted,
  TokenBudgetError,
  ToolLoopLimitError,
} from "./errors/run";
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
export type { Decision, PendingApproval } from "./execution/approval";
export type { LimitOptions } from "./execution/limits";
export type {
  Approve,
  Authorize,
  ExecuteOptions,
  ToolRequest,
  WriteKind,
} from "./execution/policy";
export { format } from "./formats/factory";
export { Format, type FormatClass, type FormatOptions, type FormatSpec } from "./formats/format";
export type { DeepPartial } from "./formats/partial-answer";
/** Builds messages: `system`, `user` and `assistant`. */
export * as messages from "./messages";
export type { Charge } from "./messages/bill";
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
export type { TotalUsage } from "./messages/usage";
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
export type * from "./python-names";
export type { SavedResponse } from "./saving/form";
export type { JsonSchema } from "./schema/json-schema";
export type { ToolOptions } from "./tools/definition";
export { clientTool, type ClientTool } from "./tools/explicit-tool";
export type { FunctionTool } from "./tools/function-tool";
export { prefixed } from "./tools/prefixed";
export { ProviderTool, WebSearchTool } from "./tools/provider-tool";
export { toolsOf } from "./tools/service-tools";
export type { Tool } from "./tools/tool";
export { Toolkit, type Tools } from "./tools/toolkit";
