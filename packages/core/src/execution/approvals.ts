import type { OpenDecisions } from "../environment/middleware";
import {
  ApprovalRequiredError,
  ToolExecutionError,
  ToolUnauthorizedError,
  untilAborted,
} from "../errors";
import type { Checked } from "../tools/definition";
import type { PendingApproval } from "./approval";
import { attemptOf } from "./attempt";
import { AttemptScope } from "./attempt-scope";
import { check } from "./checks";
import type { Operation, Policy } from "./policy";
import { Queue } from "./queue";
import { readied, type Runnable } from "./runnable";
import type { ToolExecution } from "./tool-execution";

/** Whether a call could still turn out to need a decision. */
export function mayNeedDecision(execution: ToolExecution, tool: Runnable | undefined): boolean {
  const write = tool?.definition().write;
  const isOpen = !execution.approval.decision && !execution.hasStarted;
  return write !== undefined && write !== "idempotent" && isOpen;
}

/**
 * The one way in which calls get their decisions: they are screened, and then `approve` or else a
 * `confirm` middleware is asked. If a decision is still missing, the run pauses.
 */
export async function settleApprovals(
  executions: readonly ToolExecution[],
  operation: Operation,
): Promise<void> {
  const { round, offered, run, approve, signal } = operation;
  await screenAll(executions, operation);
  const isWaiting = ({ state }: ToolExecution): boolean =>
    state === "awaiting approval" && !signal?.aborted;
  const pending = executions.filter(isWaiting).map(({ approval }) => approval.pending!);
  run?.announce(pending);

  if (approve) {
    for (const execution of executions)
      if (isWaiting(execution)) await execution.approval.ask(approve, signal);
  } else {
    const open = executions.filter((each) =>
      mayNeedDecision(each, offered.get(each.toolCall.name)),
    );
    const decisions: OpenDecisions = {
      attempts: open.map((execution) => attemptOf(execution, operation)),
      pending,
      decide(id, decision): void {
        const named = executions.find(({ toolCall }) => toolCall.id === id);
        round.decide(named ? round.approvalIdOf(named) : id, decision);
      },
    };
    await untilAborted(confirm(decisions, round.policy), signal, () => undefined);
  }
  // A call that the app made up has no response to pause, and the pipeline denies it.
  if (round.turn && executions.some(isWaiting))
    throw new ApprovalRequiredError(round.turn.response);
}

async function confirm(decisions: OpenDecisions, { environment }: Policy): Promise<void> {
  // The call's own comes before the process's.
  for (const middleware of environment.middleware.toReversed()) {
    const deciding = middleware.confirm?.(decisions);
    if (deciding) return deciding;
  }
}

/** Checks calls without running them, so that nobody is asked about one that would be refused. */
export function screenAll(
  executions: readonly ToolExecution[],
  operation: Operation,
): Promise<unknown> {
  const queue = new Queue(() => operation.round.policy.limits.maxConcurrentTools);
  return Promise.all(executions.map((execution) => queue.run(() => screen(execution, operation))));
}

async function screen(execution: ToolExecution, operation: Operation): Promise<void> {
  const { approval, toolCall } = execution;
  const { policy } = operation.round;
  const listed = operation.offered.get(toolCall.name)!;
  const host = policy.environment.hostForTool(listed.self, operation.ctx, policy.parent?.host);
  const tool = await readied(listed, host);
  if (!execution.savedSubAgent && !mayNeedDecision(execution, tool)) return;
  const scope = (execution.scope = new AttemptScope(tool.definition(), execution, operation, host));
  let checked: Checked | undefined;
  let outcome: PendingApproval | ToolExecutionError | undefined;
  try {
    const verdict = await check(tool, toolCall, scope, policy, approval.reviewed);
    if ("refused" in verdict) outcome = verdict.refused;
    else {
      ({ checked } = verdict);
      if (verdict.needsApproval)
        outcome = approval.review(toolCall, checked, operation.round.approvalIdOf(execution));
    }
  } catch (cause) {
    outcome = new ToolUnauthorizedError(toolCall.name, undefined, { cause });
  }
  [approval.pending, approval.refusal] =
    outcome instanceof ToolExecutionError ? [undefined, outcome] : [outcome, undefined];
  if (execution.savedSubAgent && checked)
    await tool.subAgent?.load(tool, tool.definition().shape.toPositional(checked, scope), scope);
  scope.close();
}
