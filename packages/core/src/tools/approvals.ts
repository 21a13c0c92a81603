import {
  isMeantForModel,
  messageOf,
  ToolExecutionError,
  ToolUnauthorizedError,
  untilAborted,
} from "../errors";
import type { CallState, PendingApproval } from "./call-state";
import { check, readied, type Runnable } from "./checks";
import { hostForTool } from "./host";
import type { Approve, ExecuteOptions, Policy } from "./policy";
import { review } from "./review";
import { RunScope } from "./run-scope";

/** Whether a call could still turn out to need a decision. */
export function mayNeedDecision(state: CallState, tool: Runnable | undefined): tool is Runnable {
  const write = tool?.definition().write;
  return (
    write !== undefined &&
    write !== "idempotent" &&
    !(state.decision ?? state.output ?? state.execution)
  );
}

/** Checks a call without running it, so that nobody is asked about one that would be refused. */
export async function screen(
  state: CallState,
  listed: Runnable,
  policy: Policy,
  { ctx, signal }: ExecuteOptions,
): Promise<void> {
  const host = hostForTool(policy.origin, listed.self, ctx);
  const tool = await readied(listed, host);
  if (!mayNeedDecision(state, tool)) return;
  const scope = (state.scope = new RunScope(tool.definition(), state, { ctx, signal, host }));
  let outcome: PendingApproval | ToolExecutionError | undefined;
  try {
    const verdict = await check(tool, state.toolCall, scope, policy, state.reviewed);
    if ("refused" in verdict) outcome = verdict.refused;
    else if (verdict.needsApproval) outcome = review(state, verdict.checked);
  } catch (cause) {
    outcome = new ToolUnauthorizedError(state.toolCall.name, undefined, { cause });
  }
  [state.pending, state.refusal] =
    outcome instanceof ToolExecutionError ? [undefined, outcome] : [outcome, undefined];
}

/** Asks `approve` about a pending call, once however many runs are waiting for the answer. */
export function askAbout(
  state: CallState,
  approve: Approve,
  signal: AbortSignal | undefined,
): Promise<void> {
  async function ask({ toolCall, args }: PendingApproval): Promise<void> {
    try {
      const approved = (await approve(toolCall, args)) === true;
      state.decision ??= { approved };
    } catch (thrown) {
      if (!isMeantForModel(thrown)) throw thrown;
      state.decision ??= { approved: false, reason: messageOf(thrown) };
    }
  }
  if (!state.pending || state.decision || state.output || signal?.aborted) return Promise.resolve();
  const asking = (state.asking ??= new Promise((resolve, reject) => {
    state.stopAsking = resolve;
    ask(state.pending!).then(resolve, reject);
  }));
  return untilAborted(asking, signal, () => undefined).finally(() => {
    if (state.asking === asking) state.asking = undefined;
  });
}
