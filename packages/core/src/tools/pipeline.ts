import {
  isMeantForModel,
  messageOf,
  ToolCancelledError,
  ToolDeniedError,
  ToolExecutionError,
  ToolNotFoundError,
} from "../errors";
import type { ToolCall } from "../messages/content";
import { outputOf, ToolOutput } from "../messages/tool-output";
import type { CallState } from "./call-state";
import { check, readied, type Runnable } from "./checks";
import type { Checked } from "./definition";
import type { Policy, ToolRun } from "./policy";
import { ABORTED, Interruption, isThenable, RunScope } from "./run-scope";

export interface Attempt {
  readonly state: CallState;
  readonly offered: ReadonlyMap<string, Runnable>;
  readonly policy: Policy;
  readonly signal: AbortSignal | undefined;
  /** Answers, or throws, for a write that needs confirmation and has no decision. */
  undecided(args: unknown): ToolOutput;
}

/** Every way of running a tool ends here. */
export async function pipeline(attempt: Attempt, { toolCall, ctx }: ToolRun): Promise<ToolOutput> {
  const { state, offered, policy, signal } = attempt;
  const listed = offered.get(toolCall.name);
  if (!listed) return failed(toolCall, new ToolNotFoundError(toolCall.name, [...offered.keys()]));
  let tool = readied(listed, policy);
  if (isThenable(tool)) tool = await tool;

  const scope = new RunScope(tool.definition(), ctx, () => state.idempotencyKey, signal);
  if (!state.execution) state.scope = scope;
  let verdict;
  try {
    verdict = state.execution ? undefined : check(tool, toolCall, scope, policy);
    if (isThenable(verdict)) verdict = await verdict;
  } catch (thrown) {
    return failedWith(toolCall, thrown);
  }

  // Nothing below waits, so the call cannot be closed or started between these tests and the run.
  const settled = state.output ?? state.execution;
  if (settled || !verdict) return settled!;
  if ("refused" in verdict) return failed(toolCall, verdict.refused);
  if (signal?.aborted)
    return failed(toolCall, new ToolCancelledError(toolCall.name, false, ABORTED));
  const { decision } = state;
  if (decision?.approved === false)
    return failed(toolCall, new ToolDeniedError(toolCall.name, decision.reason));
  const isAsDecided =
    toolCall.name === state.toolCall.name && toolCall.args === state.toolCall.args;
  if (verdict.needsApproval && !(decision && isAsDecided)) {
    // Nobody was asked because it was refused a moment ago, and that refusal stands.
    return state.refusal
      ? failed(toolCall, state.refusal)
      : attempt.undecided(verdict.checked.args);
  }

  state.scope = scope;
  return (state.execution = execute(tool, toolCall, verdict.checked, scope));
}

function execute(
  tool: Runnable,
  toolCall: ToolCall,
  checked: Checked,
  scope: RunScope,
): ToolOutput | Promise<ToolOutput> {
  const succeeded = (result: unknown): ToolOutput =>
    outputOf(toolCall, result, tool.definition().shape);
  try {
    scope.started = true;
    const result = tool.invoke(tool.definition().shape.toPositional(checked, scope));
    return isThenable(result)
      ? scope.wait(result).then(succeeded, (thrown: unknown) => failedWith(toolCall, thrown))
      : succeeded(result);
  } catch (thrown) {
    return failedWith(toolCall, thrown);
  }
}

function failedWith(toolCall: ToolCall, thrown: unknown): ToolOutput {
  if (thrown instanceof Interruption) return failed(toolCall, thrown.error);
  const error = new ToolExecutionError(toolCall.name, messageOf(thrown), { cause: thrown });
  return failed(
    toolCall,
    error,
    isMeantForModel(thrown) ? error.message : `Tool "${toolCall.name}" failed.`,
  );
}

export function failed(
  { id, name }: ToolCall,
  error: ToolExecutionError | ToolNotFoundError,
  notice = error.message,
): ToolOutput {
  return new ToolOutput({ id, name, result: notice, error });
}
