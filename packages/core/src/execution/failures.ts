import type { Host } from "../environment/host";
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

/** What the model is told of an exception, if that was thrown as an answer to it. */
export function messageForModel(thrown: unknown, host: Host | undefined): string | undefined {
  return isMeantForModel(thrown) ? messageOf(thrown) : host?.messageForModel?.(thrown);
}

/** @param isFromTool Whether the tool itself threw, rather than one of its checks. */
export function failedWith(
  toolCall: ToolCall,
  thrown: unknown,
  isFromTool = false,
  host?: Host,
): ToolOutput {
  if (thrown instanceof Interruption) return failed(toolCall, thrown.error);
  // A tool that only forwards a call may know that its outcome is unknown.
  if (thrown instanceof ToolCancelledError && thrown.started && thrown.toolName === toolCall.name)
    return failed(toolCall, thrown);
  const told = messageForModel(thrown, host);
  const options = { cause: thrown, started: isFromTool && told === undefined };
  const error = new ToolExecutionError(toolCall.name, told ?? messageOf(thrown), options);
  return failed(toolCall, error, told ?? `Tool "${toolCall.name}" failed.`);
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
