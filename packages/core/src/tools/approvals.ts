import { isMeantForModel, messageOf, ToolUnauthorizedError, untilAborted } from "../errors";
import type { CallState, PendingApproval } from "./call-state";
import { check, readied, type Runnable } from "./checks";
import type { Approve, ExecuteOptions, Policy } from "./policy";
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

export function pendingApproval({ toolCall }: CallState, args: unknown): PendingApproval {
  return { id: toolCall.id, name: toolCall.name, args: args as PendingApproval["args"], toolCall };
}

/** Checks a call without running it, so that nobody is asked about one that would be refused. */
export async function screen(
  state: CallState,
  listed: Runnable,
  policy: Policy,
  { ctx, signal }: ExecuteOptions,
): Promise<void> {
  const tool = await readied(listed, policy);
  if (!mayNeedDecision(state, tool)) return;
  const scope = (state.scope = new RunScope(
    tool.definition(),
    ctx,
    () => state.idempotencyKey,
    signal,
  ));
  try {
    const verdict = await check(tool, state.toolCall, scope, policy);
    state.pending =
      "checked" in verdict && verdict.needsApproval
        ? pendingApproval(state, verdict.checked.args)
        : undefined;
    state.refusal = "refused" in verdict ? verdict.refused : undefined;
  } catch (cause) {
    state.pending = undefined;
    state.refusal = new ToolUnauthorizedError(state.toolCall.name, undefined, { cause });
  }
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
