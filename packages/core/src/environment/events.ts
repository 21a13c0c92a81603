import type { Response } from "../conversation/response";
import type { PendingApproval } from "../execution/approval";
import type { ContentChunk } from "../messages/chunks";
import type { ToolCall } from "../messages/content";
import type { ToolOutput } from "../messages/tool-output";

/** Names one run. All of its requests, tool calls and events have the same object. */
export interface RunInfo {
  readonly id: string;
  /** The name of the `@call` method or prompt function, if there is one. */
  readonly name: string | undefined;
  /** Whether it is the run of a `@tool` that is a `@call` too. */
  readonly isSubAgent: boolean;
  /** The run that this one goes on from, as after a pause or a failure. */
  readonly previous: RunInfo | undefined;
}

/** The last event of a run. */
export interface RunEnd {
  readonly type: "run_end";
  readonly status: "done" | "paused" | "aborted" | "failed";
  /** What stopped a run that was aborted or has failed. */
  readonly error?: unknown;
}

/** One thing that has happened in a run: a chunk of a reply, or a step around the replies. */
export type RunEvent =
  | ContentChunk
  | { readonly type: "run_start"; readonly runId: string }
  | { readonly type: "reply_start"; readonly modelId: string }
  /** The request is being sent again, so drop this reply's chunks. `error` is absent if middleware did it. */
  | { readonly type: "reply_restart"; readonly error: Error | undefined }
  | { readonly type: "reply_end"; readonly modelId: string; readonly response: Response }
  | { readonly type: "approval_required"; readonly approval: PendingApproval }
  | { readonly type: "tool_start"; readonly toolCall: ToolCall }
  | { readonly type: "tool_progress"; readonly toolCall: ToolCall; readonly value: unknown }
  | { readonly type: "tool_end"; readonly toolCall: ToolCall; readonly output: ToolOutput }
  | NestedEvent
  | RunEnd;

/** An event of a run inside a tool. A tool can hold several runs at once, which `run` tells apart. */
export interface NestedEvent {
  readonly type: "nested";
  readonly toolCall: ToolCall;
  readonly run: RunInfo;
  readonly event: RunEvent;
}
