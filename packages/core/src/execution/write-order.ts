import type { ToolOutput } from "../messages/tool-output";
import { AttemptScope } from "./attempt-scope";
import { cancelled } from "./failures";
import type { Operation } from "./policy";
import type { Round } from "./round";
import type { ToolExecution } from "./tool-execution";
import { endOf, wasInterrupted } from "./unknown-writes";

/** Waits for abandoned writes that still run, for as long as the call's own tool may take. */
export async function outwait(
  execution: ToolExecution,
  operation: Operation,
  end: Promise<unknown>,
): Promise<void> {
  const definition = operation.round.offered.get(execution.toolCall.name)!.definition();
  execution.scope = new AttemptScope(definition, execution, operation);
  await execution.scope.wait(end).catch(() => undefined);
}

/**
 * The end of the writes that have timed out or were interrupted and still run, anywhere in the
 * outermost run. Undefined if there are none, or if it would not help a write of this round to wait.
 */
export function endOfAbandoned(round: Round): Promise<unknown> | undefined {
  if (hasInterruptedWrite(round)) return undefined;
  // A write that repeats an abandoned one has its key, and the writes inside it must not wait for it.
  const around: string[] = [];
  let outermost = round;
  for (let { parent } = round.policy; parent?.operation; { parent } = outermost.policy) {
    around.push(parent.execution.idempotencyKey);
    outermost = parent.operation.round;
  }
  const keys = [round, outermost].flatMap(abandonedIn);
  return endOf(keys.filter((key) => !around.includes(key)));
}

function abandonedIn(round: Round): string[] {
  const own = round.writes.filter(({ output }) => wasInterrupted(output));
  const inner = round.executions.flatMap(({ innerRounds }) => [...(innerRounds?.values() ?? [])]);
  return [...round.policy.unknownWrites, ...own]
    .map(({ idempotencyKey }) => idempotencyKey)
    .concat(inner.flatMap(abandonedIn));
}

function hasInterruptedWrite({ writes }: Round): boolean {
  return writes.some(({ output }) => wasInterrupted(output));
}

/** The output of a write that may not start now. */
export function obstacleTo(execution: ToolExecution, round: Round): ToolOutput | undefined {
  const { writes } = round;
  // An earlier write that is still open must not be overtaken.
  const stuck = writes
    .slice(0, writes.indexOf(execution))
    .find(({ rejection, output }) => rejection && !output);
  if (stuck) throw stuck.rejection!.thrown;
  // That write may still be running, and this one may depend on it.
  if (hasInterruptedWrite(round))
    return cancelled(execution.toolCall, false, "the outcome of an earlier write is unknown.");
  return (
    endOfAbandoned(round) &&
    cancelled(execution.toolCall, false, "an earlier write is still running. Try again later.")
  );
}
