import type { ToolAttempt } from "../environment/middleware";
import { ApprovalRequiredError, ToolDeniedError, ToolNotFoundError } from "../errors";
import type { ToolOutput } from "../messages/tool-output";
import { Approval } from "./approval";
import { ABORTED, AttemptScope, isThenable } from "./attempt-scope";
import { check } from "./checks";
import { sharedKeyOf, shareWithCopies, takeFromCopy } from "./copies";
import { execute } from "./execute";
import { cancelled, failed, failedWith } from "./failures";
import type { Operation } from "./policy";
import { readied } from "./runnable";
import type { ToolExecution } from "./tool-execution";

/**
 * Every way of running a tool ends here: it finds the tool, checks the call and then invokes it.
 * Middleware lies around all of that, so no layer can get unchecked arguments to a tool.
 */
export async function pipeline(
  execution: ToolExecution,
  given: Operation,
  attempt: ToolAttempt,
): Promise<ToolOutput> {
  const { toolCall, ctx } = attempt;
  const operation = ctx === given.ctx ? given : { ...given, ctx };
  const { round, offered, signal } = operation;
  const { policy } = round;
  const listed = offered.get(toolCall.name);
  if (!listed) return failed(toolCall, new ToolNotFoundError(toolCall.name, [...offered.keys()]));
  const host = policy.environment.hostForTool(listed.self, ctx, policy.parent?.host);
  let tool = readied(listed, host);
  if (isThenable(tool)) tool = await tool;

  const scope = new AttemptScope(tool.definition(), execution, operation, host);
  if (!execution.result) execution.scope = scope;
  // Middleware may have put another call in its place, which no approval covers.
  const isAsProposed =
    toolCall.name === execution.toolCall.name && toolCall.args === execution.toolCall.args;
  const approval = isAsProposed ? execution.approval : new Approval();
  let verdict;
  let pending;
  try {
    verdict = execution.result
      ? undefined
      : check(tool, toolCall, scope, policy, approval.reviewed);
    if (isThenable(verdict)) verdict = await verdict;
    if (verdict && "checked" in verdict && verdict.needsApproval)
      pending = approval.review(toolCall, verdict.checked, round.approvalIdOf(execution));
  } catch (thrown) {
    return failedWith(toolCall, thrown);
  }

  // Nothing below waits, so the call cannot be closed or started between these tests and its start.
  const settled = execution.output ?? execution.result;
  if (settled || !verdict) return settled!;
  if ("refused" in verdict) return failed(toolCall, verdict.refused);
  if (signal?.aborted) return cancelled(toolCall, execution.hasStarted, ABORTED);
  // It is too late to deny what a copy has done, and the model must not be told that it did not run.
  const sharedKey = sharedKeyOf(execution, tool, round);
  const taking = sharedKey && takeFromCopy(sharedKey, execution, tool);
  if (taking) return execution.result ?? taking.then(() => pipeline(execution, given, attempt));
  const { decision, refusal } = execution.approval;
  if (execution.state === "paused" && !decision?.approved && (decision ?? pending))
    return execution.outputSoFar("it was not allowed to go on.")!;
  if (decision?.approved === false)
    return failed(toolCall, new ToolDeniedError(toolCall.name, decision.reason));
  if (pending instanceof ToolDeniedError) return failed(toolCall, pending);
  if (pending && !approval.decision) {
    // Nobody was asked because it was refused a moment ago, and that refusal stands.
    if (refusal) return failed(toolCall, refusal);
    if (!round.turn) return failed(toolCall, new ToolDeniedError(toolCall.name, NOBODY_TO_ASK));
    execution.approval.pending = pending;
    throw new ApprovalRequiredError(round.turn.response);
  }

  execution.scope = scope;
  scope.started = true;
  const result = (execution.result = execute(tool, toolCall, verdict.checked, scope));
  if (sharedKey) shareWithCopies(sharedKey, execution, tool);
  return result;
}

export const NOBODY_TO_ASK = "it needs confirmation, and there is nobody to ask.";
