import { ToolCancelledError, ToolDeniedError, ToolNotFoundError } from "../errors";
import type { ToolOutput } from "../messages/tool-output";
import type { CallState } from "./call-state";
import { check, readied, type Runnable } from "./checks";
import { execute, runOfCopy, sharedKeyOf } from "./execute";
import { failed, failedWith } from "./failures";
import { hostForTool } from "./host";
import type { Policy, ToolRun } from "./policy";
import { sharedWrites } from "./process-memory";
import { review } from "./review";
import { ABORTED, isThenable, RunScope } from "./run-scope";

export interface Attempt {
  readonly state: CallState;
  readonly offered: ReadonlyMap<string, Runnable>;
  readonly policy: Policy;
  readonly signal: AbortSignal | undefined;
  /** What the copies of the call's response have in common, once it has been saved. */
  copyId(): string | undefined;
  /** Answers, or throws, for a write that needs confirmation and has no decision. */
  undecided(): ToolOutput;
}

/** Every way of running a tool ends here. */
export async function pipeline(attempt: Attempt, { toolCall, ctx }: ToolRun): Promise<ToolOutput> {
  const { state, offered, policy, signal } = attempt;
  const listed = offered.get(toolCall.name);
  if (!listed) return failed(toolCall, new ToolNotFoundError(toolCall.name, [...offered.keys()]));
  const host = hostForTool(policy.origin, listed.self, ctx);
  let tool = readied(listed, host);
  if (isThenable(tool)) tool = await tool;

  const scope = new RunScope(tool.definition(), state, { ctx, signal, host });
  if (!state.execution) state.scope = scope;
  // Middleware may have put another call in its place.
  const isAsProposed =
    toolCall.name === state.toolCall.name && toolCall.args === state.toolCall.args;
  let verdict;
  let approval;
  try {
    const reviewed = isAsProposed ? state.reviewed : undefined;
    verdict = state.execution ? undefined : check(tool, toolCall, scope, policy, reviewed);
    if (isThenable(verdict)) verdict = await verdict;
    if (verdict && "checked" in verdict && verdict.needsApproval)
      approval = review(isAsProposed ? state : { ...state, shown: undefined }, verdict.checked);
  } catch (thrown) {
    return failedWith(toolCall, thrown);
  }

  // Nothing below waits, so the call cannot be closed or started between these tests and the run.
  const settled = state.output ?? state.execution;
  if (settled || !verdict) return settled!;
  if ("refused" in verdict) return failed(toolCall, verdict.refused);
  if (signal?.aborted)
    return failed(toolCall, new ToolCancelledError(toolCall.name, false, ABORTED));
  // It is too late to deny what a copy has done, and the model must not be told that it did not run.
  const copyId = tool.definition().write && attempt.copyId();
  const sharedKey = copyId && sharedKeyOf(copyId, state);
  const shared = sharedKey && runOfCopy(sharedKey);
  if (shared) {
    scope.started = true;
    return (state.execution = shared);
  }
  const { decision } = state;
  if (decision?.approved === false)
    return failed(toolCall, new ToolDeniedError(toolCall.name, decision.reason));
  if (approval instanceof ToolDeniedError) return failed(toolCall, approval);
  if (approval && !(decision && isAsProposed)) {
    // Nobody was asked because it was refused a moment ago, and that refusal stands.
    if (state.refusal) return failed(toolCall, state.refusal);
    state.pending = approval;
    return attempt.undecided();
  }

  state.scope = scope;
  scope.started = true;
  state.execution = execute(tool, toolCall, verdict.checked, scope, state.idempotencyKey);
  if (sharedKey) sharedWrites.add(sharedKey, Promise.resolve(state.execution));
  return state.execution;
}
