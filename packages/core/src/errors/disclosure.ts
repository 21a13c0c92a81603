import { ToolError, ToolExecutionError, ToolNotFoundError } from "./tool";

/** Errors that Toolscope made for a nested run do not count: they can carry its exception text. */
export function isMeantForModel(thrown: unknown): boolean {
  return (
    thrown instanceof ToolError &&
    !(thrown instanceof ToolExecutionError || thrown instanceof ToolNotFoundError)
  );
}
