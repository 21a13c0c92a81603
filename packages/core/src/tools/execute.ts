import type { ToolCall } from "../messages/content";
import { outputOf, ToolOutput, type ToolOutputInit } from "../messages/tool-output";
import { digest } from "../schema/canonical";
import { isObservable, lastValueOf } from "../schema/observable";
import { callHash, type CallState } from "./call-state";
import type { Runnable } from "./checks";
import type { Checked } from "./definition";
import { failedWith } from "./failures";
import { sharedWrites } from "./process-memory";
import { isThenable, type RunScope } from "./run-scope";
import { trackWrite } from "./unknown-writes";

/** What a write is known by in every copy of its saved response. */
export function sharedKeyOf(copyId: string, { callKey, toolCall }: CallState): string {
  return digest(copyId + callKey + callHash(toolCall));
}

/** The run of a saved response's write by one of its copies, if there has been one. */
export function runOfCopy(sharedKey: string): ToolOutput | Promise<ToolOutput> | undefined {
  const shared = sharedWrites.get(sharedKey);
  return typeof shared === "string" ? new ToolOutput(JSON.parse(shared) as ToolOutputInit) : shared;
}

/** Invokes a tool whose call has passed every check. */
export function execute(
  tool: Runnable,
  toolCall: ToolCall,
  checked: Checked,
  scope: RunScope,
  idempotencyKey: string,
): ToolOutput | Promise<ToolOutput> {
  const { shape, write } = tool.definition();
  const succeeded = (result: unknown): ToolOutput => outputOf(toolCall, result, shape);
  // Unsubscribing from a write would not stop its work, and would hide when that ends.
  const unwrap = (value: unknown): unknown =>
    isObservable(value) ? lastValueOf(value, write ? undefined : scope.signal) : value;
  try {
    const result = tool.invoke(shape.toPositional(checked, scope));
    if (!isThenable(result) && !isObservable(result)) return succeeded(result);
    const work = Promise.resolve(result).then((value) =>
      scope.isInterrupted ? undefined : unwrap(value),
    );
    if (write) trackWrite(idempotencyKey, work);
    return scope
      .wait(work)
      .then(succeeded, (thrown: unknown) => failedWith(toolCall, thrown, true));
  } catch (thrown) {
    return failedWith(toolCall, thrown, true);
  }
}
