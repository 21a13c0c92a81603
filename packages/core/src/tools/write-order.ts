import type { ToolOutput } from "../messages/tool-output";
import type { CallState } from "./call-state";
import type { Definition } from "./definition";
import { notStarted } from "./failures";
import { RunScope } from "./run-scope";
import { endOf, type UnknownWrite, wasInterrupted } from "./unknown-writes";

/** Waits for earlier rounds' writes that still run, for as long as the call's own tool may take. */
export async function outwait(
  earlier: readonly UnknownWrite[],
  state: CallState,
  definition: Definition,
  signal: AbortSignal | undefined,
): Promise<void> {
  const end = !state.execution && !state.output && endOf(earlier);
  if (!end) return;
  state.scope = new RunScope(definition, state, { ctx: undefined, signal });
  await state.scope.wait(end).catch(() => undefined);
}

/**
 * The output of a write that may not start now.
 * @param writes Those of its round, in order.
 */
export function obstacleTo(
  state: CallState,
  writes: readonly CallState[],
  earlier: readonly UnknownWrite[],
): ToolOutput | undefined {
  // An earlier write that is still open must not be overtaken.
  const stuck = writes
    .slice(0, writes.indexOf(state))
    .find(({ rejection, output }) => rejection && !output);
  if (stuck) throw stuck.rejection!.thrown;
  if (endOf(earlier))
    return notStarted(state, "an earlier write is still running. Try again later.");
  // That write may still be running, and this one may depend on it.
  return writes.some(({ output }) => wasInterrupted(output))
    ? notStarted(state, "the outcome of an earlier write is unknown.")
    : undefined;
}
