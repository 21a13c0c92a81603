// Mirascope's names for types that have another name here, so that a port's annotations compile.
import type { Call, Prompt } from "./calls/callables";
import type { Model } from "./conversation/model";
import type { Response } from "./conversation/response";
import type { PartStream } from "./conversation/streaming/part-streams";
import type { StreamResponse } from "./conversation/streaming/stream-response";
import type { Format } from "./formats/format";
import type { ContentChunk } from "./messages/chunks";
import type { AssistantPart, Text } from "./messages/content";
import type { UserPart } from "./messages/message";
import type { Thinking, ToolSpec } from "./providers/provider";
import type { Tool } from "./tools/tool";
import type { Toolkit, Tools } from "./tools/toolkit";

/** A response, streamed or not. */
export type AnyResponse<Answer = unknown> = Response<Answer> | StreamResponse<Answer>;
/** What a stream's `chunkStream()` yields. */
export type AssistantContentChunk = ContentChunk;
/** A part of an assistant message. */
export type AssistantContentPart = AssistantPart;
/** Any `Call` can take a context. */
export type ContextCall<Args extends unknown[] = never, Answer = unknown> = Call<Args, Answer>;
/** Any `Prompt` can take a context. */
export type ContextPrompt<Args extends unknown[] = never, Answer = unknown> = Prompt<Args, Answer>;
/** Any `Response` keeps its context. */
export type ContextResponse<Answer = unknown> = Response<Answer>;
/** Any `StreamResponse` keeps its context. */
export type ContextStreamResponse<Answer = unknown> = StreamResponse<Answer>;
/** Any `Tool` can take a context. */
export type ContextTool<Result = unknown> = Tool<Result>;
/** Any `Toolkit` can hold tools that take a context. */
export type ContextToolkit = Toolkit;
/** Any `Tools` can take a context. */
export type ContextTools = Tools;
/** `provider/model`, such as `"openai/gpt-5-mini"`. */
export type ModelId = string;
/** What `llm.outputParser` gives. */
export type OutputParser<Answer = unknown> = Format<Answer>;
/** What `llm.retryModel` gives. */
export type RetryModel = Model;
/** The deltas of one part of a reply. */
export type Stream = PartStream;
/** What a system message can be made of. */
export type SystemContent = string | Text;
/** The `thinking` param. */
export type ThinkingConfig = Thinking;
/** A tool's name, description and parameters. */
export type ToolSchema = ToolSpec;
/** A part of a user message. */
export type UserContentPart = UserPart;

type ChunkOf<Type> = ContentChunk & { readonly type: Type };

/** The start of a text part. */
export type TextStartChunk = ChunkOf<"text_start_chunk">;
/** A delta of a text part. */
export type TextChunk = ChunkOf<"text_chunk">;
/** The end of a text part. */
export type TextEndChunk = ChunkOf<"text_end_chunk">;
/** The start of a thought. */
export type ThoughtStartChunk = ChunkOf<"thought_start_chunk">;
/** A delta of a thought. */
export type ThoughtChunk = ChunkOf<"thought_chunk">;
/** The end of a thought. */
export type ThoughtEndChunk = ChunkOf<"thought_end_chunk">;
/** The start of a tool call. */
export type ToolCallStartChunk = ChunkOf<"tool_call_start_chunk">;
/** A delta of a tool call. */
export type ToolCallChunk = ChunkOf<"tool_call_chunk">;
/** The end of a tool call. */
export type ToolCallEndChunk = ChunkOf<"tool_call_end_chunk">;
