import type { Call } from "../../log/exchange";

/** One event. Inside a sub-agent, it has that one's `subagentRunId`. */
export interface AgUiEvent {
  readonly type: string;
  readonly subagentRunId?: string | undefined;
  readonly messageId?: string;
  readonly toolCallId?: string;
  readonly [field: string]: unknown;
}

const DECISION = {
  type: "object",
  properties: { approved: { type: "boolean" }, reason: { type: "string" } },
  required: ["approved"],
};

/** `metadata.args` has the values that will run, which the model's own text may leave to defaults. */
export function interruptsIn(waiting: readonly Call[]): object[] {
  return waiting
    .filter(({ role }) => role !== "client")
    .map(({ id, approval, toolCall, parent }) => ({
      id: approval!.id,
      reason: "tool_call",
      toolCallId: id,
      subagentRunId: parent?.id,
      responseSchema: DECISION,
      metadata: { name: toolCall.name, args: approval!.args },
    }));
}
