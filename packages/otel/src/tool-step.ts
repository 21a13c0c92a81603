import { llm } from "toolscope";
import { parsed } from "./content";
import { clipName } from "./messages";
import { spanOfRun } from "./run";
import { currentScope } from "./scope";
import { endSpan, markFailed, safely, startSpan } from "./spans";
import type { Settings, Step } from "./step";

/** The `execute_tool` span of one call, with its checks. */
export function startTool(
  { toolCall, run: info }: llm.ToolAttempt,
  { idleTimeoutMs, content }: Settings,
): Step<llm.ToolOutput> {
  const toolName = clipName(toolCall.name);
  const name = `execute_tool ${toolName}`;
  const attributes = {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": toolName,
    "gen_ai.tool.type": "function",
    "gen_ai.tool.call.id": clipName(toolCall.id),
  };
  const run = info && spanOfRun(info, {}, idleTimeoutMs);
  const scope =
    run?.startStep(name, { attributes }) ?? startSpan(name, { attributes }, currentScope());
  const { span } = scope;
  if (content && span.isRecording()) {
    safely(() =>
      span.setAttribute("gen_ai.tool.call.arguments", content.text(parsed(toolCall.args))),
    );
  }

  return {
    scope,
    returned(output): void {
      endSpan(span, () => {
        // Backends index span names, and a model can make up any number of these.
        if (output.error instanceof llm.ToolNotFoundError) span.updateName("execute_tool");
        if (output.error) markFailed(span, output.error, content);
        else if (content) span.setAttribute("gen_ai.tool.call.result", content.text(output));
      });
      run?.stepEnded(span);
    },
    threw(thrown): void {
      const hasPaused = thrown instanceof llm.ApprovalRequiredError;
      endSpan(span, () => hasPaused || markFailed(span, thrown, content));
      run?.stepEnded(span);
    },
  };
}
