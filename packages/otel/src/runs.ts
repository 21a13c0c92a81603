import type { Attributes } from "@opentelemetry/api";
import type { llm } from "toolscope";
import { Run } from "./run";

// A conversation can branch, so a run is found by the calls that it is waiting on. The origin
// serves where other middleware has replaced those with copies.
const runs = new WeakMap<llm.ToolCall | llm.Origin, Run>();

export function awaitCalls(run: Run, calls: readonly llm.ToolCall[]): void {
  for (const key of [run.origin, ...calls]) runs.set(key, run);
}

export function runOfCall(call: llm.ToolCall, origin: llm.Origin): Run | undefined {
  let run = runs.get(call);
  // A call may also have come into this conversation with another's messages.
  if (run?.origin !== origin) run = runs.get(origin);
  while (run?.successor) run = run.successor;
  return run;
}

/** @param call The call that the step runs or answers. A step with none begins a user's turn. */
export function runFor(
  origin: llm.Origin,
  call: llm.ToolCall | undefined,
  attributes: Attributes,
  idleTimeoutMs: number,
): Run {
  const previous = call && runOfCall(call, origin);
  if (previous?.isOpen) return previous;
  const run = new Run(origin, attributes, idleTimeoutMs, previous);
  if (previous) previous.successor = run;
  else if (call) awaitCalls(run, [call]);
  return run;
}
