import { MAX_TIMER_MS } from "../errors";
import type { ToolCall } from "../messages/content";
import { outputOf, type ToolOutput } from "../messages/tool-output";
import { isObservable, lastValueOf } from "../schema/observable";
import type { Checked } from "../tools/definition";
import { type AttemptScope, isThenable } from "./attempt-scope";
import { failedWith } from "./failures";
import { type Runnable, Suspension } from "./runnable";
import { trackWrite } from "./unknown-writes";

/** Invokes a tool whose call has passed every check. It rejects only where a sub-agent is suspended. */
export function execute(
  tool: Runnable,
  toolCall: ToolCall,
  checked: Checked,
  scope: AttemptScope,
): ToolOutput | Promise<ToolOutput> {
  const { shape, write, options } = tool.definition();
  const { execution } = scope;
  const succeeded = (result: unknown): ToolOutput => outputOf(toolCall, result, shape);
  const threw = (thrown: unknown): ToolOutput => {
    if (!(thrown instanceof Suspension))
      return execution.withInnerWrites(failedWith(toolCall, thrown, true, scope.host));
    execution.result = undefined;
    scope.started = false;
    throw thrown.error;
  };
  // Unsubscribing from a write would not stop its work, and would hide when that ends.
  const unwrap = (value: unknown): unknown =>
    isObservable(value) ? lastValueOf(value, write ? undefined : scope.signal) : value;
  try {
    const args = shape.toPositional(checked, scope);
    if (write && !tool.subAgent) scope.noteWrite(toolCall.name);
    const result = tool.subAgent ? tool.subAgent.run(tool, args, scope) : tool.invoke(args);
    if (!isThenable(result) && !isObservable(result)) return succeeded(result);
    const work = Promise.resolve(result).then((value) =>
      scope.isInterrupted ? undefined : unwrap(value),
    );
    if (write) trackWrite(execution.idempotencyKey, work);
    // A sub-agent's requests and tools have their own limits, and it may be waiting for a person.
    const timeoutMs = tool.subAgent && (options.timeoutMs ?? MAX_TIMER_MS);
    return scope.wait(work, timeoutMs).then(succeeded, threw);
  } catch (thrown) {
    return threw(thrown);
  }
}
