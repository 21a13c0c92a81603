import {
  isMeantForModel,
  messageOf,
  ToolCancelledError,
  ToolExecutionError,
  type ToolNotFoundError,
} from "../errors";
import type { ToolCall } from "../messages/content";
import { ToolOutput } from "../messages/tool-output";
import type { CallState } from "./call-state";
import { Interruption } from "./run-scope";

/** @param isFromTool Whether the tool itself threw, rather than one of its checks. */
export function failedWith(toolCall: ToolCall, thrown: unknown, isFromTool = false): ToolOutput {
  if (thrown instanceof Interruption) return failed(toolCall, thrown.error);
  // A tool that only forwards a call may know that its outcome is unknown.
  if (thrown instanceof ToolCancelledError && thrown.started && thrown.toolName === toolCall.name)
    return failed(toolCall, thrown);
  const isForeseen = isMeantForModel(thrown);
  const options = { cause: thrown, started: isFromTool && !isForeseen };
  const error = new ToolExecutionError(toolCall.name, messageOf(thrown), options);
  return failed(toolCall, error, isForeseen ? error.message : `Tool "${toolCall.name}" failed.`);
}

export function failed(
  { id, name }: ToolCall,
  error: ToolExecutionError | ToolNotFoundError,
  notice = error.message,
): ToolOutput {
  return new ToolOutput({ id, name, result: notice, error });
}

/** A call's output or, while its tool is running, one that says that the outcome is unknown. */
export function outputSoFar(
  { output, execution, scope, toolCall }: CallState,
  reason: string,
): ToolOutput | undefined {
  if (output || execution instanceof ToolOutput) return output ?? (execution as ToolOutput);
  return scope?.started
    ? failed(toolCall, new ToolCancelledError(toolCall.name, true, reason))
    : undefined;
}

export function notStarted({ toolCall }: CallState, reason: string): ToolOutput {
  return failed(toolCall, new ToolCancelledError(toolCall.name.slice(0, 100), false, reason));
}
