import type { ToolOutput } from "../messages/tool-output";
import { AttemptScope } from "./attempt-scope";
import { cancelled } from "./failures";
import type { Operation } from "./policy";
import type { Round } from "./round";
import type { ToolExecution } from "./tool-execution";
import { endOf, wasInterrupted } from "./unknown-writes";

/** Waits for earlier rounds' writes that still run, for as long as the call's own tool may take. */
export async function outwait(execution: ToolExecution, operation: Operation): Promise<void> {
  const { policy, offered } = operation.round;
  const end = !execution.hasStarted && endOf(policy.unknownWrites);
  if (!end) return;
  const definition = offered.get(execution.toolCall.name)!.definition();
  execution.scope = new AttemptScope(definition, execution, operation);
  await execution.scope.wait(end).catch(() => undefined);
}

/** The output of a write that may not start now. */
export function obstacleTo(execution: ToolExecution, round: Round): ToolOutput | undefined {
  const { writes, policy } = round;
  // An earlier write that is still open must not be overtaken.
  const stuck = writes
    .slice(0, writes.indexOf(execution))
    .find(({ rejection, output }) => rejection && !output);
  if (stuck) throw stuck.rejection!.thrown;
  if (endOf(policy.unknownWrites))
    return cancelled(
      execution.toolCall,
      false,
      "an earlier write is still running. Try again later.",
    );
  // That write may still be running, and this one may depend on it.
  return writes.some(({ output }) => wasInterrupted(output))
    ? cancelled(execution.toolCall, false, "the outcome of an earlier write is unknown.")
    : undefined;
}
