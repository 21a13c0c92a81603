import { RestoreError } from "../errors";
import { cancelled } from "../execution/failures";
import type { Round } from "../execution/round";
import { callHash } from "../execution/tool-execution";
import { ToolOutput } from "../messages/tool-output";
import type { LoadSettings, SavedResponse } from "./form";
import { damaged } from "./read";

/** Puts the saved decisions, outputs and paused sub-agents back into a round. */
export function loadCalls(
  { calls, copyId }: SavedResponse,
  round: Round,
  changedTools: ReadonlySet<string>,
  settings: LoadSettings,
): void {
  const { executions } = round;
  round.copyId = copyId;
  const ids = new Set(executions.map(({ toolCall }) => toolCall.id));
  if (calls.length !== executions.length || ids.size !== executions.length)
    throw damaged("its calls do not match its last reply");

  for (const [position, execution] of executions.entries()) {
    const { toolCall, approval } = execution;
    const { decision, shown, output, subAgent, innerWrites = [] } = calls[position]!;
    execution.innerWrites = innerWrites;
    const hasChanged = changedTools.has(toolCall.name);
    // An approval holds only for the very call that was approved. A denial always holds.
    const isSame = ({ call }: { call: string }): boolean =>
      call === callHash(toolCall) && !hasChanged;
    if (shown && isSame(shown)) approval.shown = shown.args;
    if (decision && (isSame(decision) || !decision.approved))
      approval.decision = { approved: decision.approved, reason: decision.reason };

    if (output) {
      if (output.id !== toolCall.id) throw damaged(`an output does not answer call ${toolCall.id}`);
      round.keep(execution, new ToolOutput(output), {});
      execution.isReported = true;
    } else if (subAgent && !hasChanged && round.offered.get(toolCall.name)?.subAgent) {
      execution.savedSubAgent = { ...settings, form: subAgent };
    } else if (subAgent) {
      if (!settings.acceptToolChanges) {
        throw new RestoreError(
          `The saved response's call of "${toolCall.name}" is a paused sub-agent, but that tool is not a call now. Make it one again, or set acceptToolChanges: true.`,
        );
      }
      round.keep(execution, cancelled(toolCall, true, "the tool has changed since it began."), {});
    }
  }
}
