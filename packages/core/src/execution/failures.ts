import {
  isMeantForModel,
  messageOf,
  ToolCancelledError,
  ToolExecutionError,
  type ToolNotFoundError,
} from "../errors";
import type { ToolCall } from "../messages/content";
import { ToolOutput } from "../messages/tool-output";
import { Interruption } from "./attempt-scope";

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

/**
 * The output of a call that is closed before it has a result.
 * @param started Whether the tool may have had its effect.
 */
export function cancelled(toolCall: ToolCall, started: boolean, reason: string): ToolOutput {
  return failed(toolCall, new ToolCancelledError(toolCall.name.slice(0, 100), started, reason));
}
