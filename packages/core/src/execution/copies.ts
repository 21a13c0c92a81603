// Copies of a saved response, as after a double click, run each write once between them. A sub-agent
// may hold writes, so they share that too, from one of its pauses to the next.
import { ToolOutput, type ToolOutputInit } from "../messages/tool-output";
import type { SavedResponse } from "../saving/form";
import { digest } from "../schema/canonical";
import { sharedWrites } from "./process-memory";
import type { Round } from "./round";
import type { Runnable } from "./runnable";
import { callHash, type ToolExecution } from "./tool-execution";

/** What a copy has made of a call. */
type Shared = ToolOutputInit | { readonly paused: SavedResponse; readonly innerWrites: string[] };

/** What a call is known by in every copy. Undefined if copies do not share it. */
export function sharedKeyOf(
  execution: ToolExecution,
  tool: Runnable,
  { copyId }: Round,
): string | undefined {
  if (!copyId || !(tool.definition().write ?? tool.subAgent)) return undefined;
  return digest(copyId + execution.callKey + callHash(execution.toolCall) + pauseOf(execution));
}

/** Names the pause that a sub-agent stands at. */
function pauseOf({ innerRound, savedSubAgent }: ToolExecution): string {
  return (
    savedSubAgent?.form.copyId ?? (innerRound ? (innerRound.copyId ??= crypto.randomUUID()) : "")
  );
}

/**
 * Takes over what a copy has made of the call, which is its output or its sub-agent's next pause.
 * It gives a promise where the call has to be looked at again after that, and undefined if no copy has run it.
 */
export function takeFromCopy(
  key: string,
  execution: ToolExecution,
  { subAgent }: Runnable,
): Promise<unknown> | undefined {
  const known = sharedWrites.get(key);
  if (known === undefined) return undefined;
  if (typeof known !== "string") {
    if (!subAgent) execution.result = known.output;
    return known.recorded;
  }
  const shared = JSON.parse(known) as Shared;
  if ("paused" in shared) {
    execution.subAgent = undefined;
    execution.savedSubAgent = { form: shared.paused, acceptToolChanges: false, usesCurrent: false };
    execution.innerWrites = shared.innerWrites;
  } else execution.result = new ToolOutput(shared);
  return Promise.resolve();
}

export function shareWithCopies(key: string, execution: ToolExecution, tool: Runnable): void {
  const from = pauseOf(execution);
  const output = Promise.resolve(execution.result!);
  // A sub-agent that has changed nothing can run again, as any read can.
  const isWorthKeeping = (): boolean =>
    Boolean(tool.definition().write ?? execution.innerWrites.length);
  const paused = (): object | undefined =>
    !execution.subAgent || pauseOf(execution) === from
      ? undefined
      : { paused: execution.subAgent.latest.response, innerWrites: execution.innerWrites };
  sharedWrites.add(
    key,
    output,
    output.then((ended) => (isWorthKeeping() ? ended : undefined), paused),
  );
}
