import type { Turn } from "../conversation/turn";
import { callHash, type ToolExecution } from "../execution/tool-execution";
import { chargesOn } from "../messages/bill";
import {
  SAVED_FORMAT,
  SAVED_VERSION,
  type SavedCall,
  type SavedResponse,
  schemaHash,
} from "./form";

export function toSaved(turn: Turn): SavedResponse {
  const { conversation, outgoing, toolkit, round, replySoFar: reply } = turn;
  const { model, limits, format, listed, prices, summarizeWith, shortening } = conversation;
  const charges = chargesOn(turn.bill);
  const { message, id, providerId, modelId, finishReason, usage } = reply;
  const { timeoutMs } = turn.run.bounds;
  if (round) round.copyId ??= crypto.randomUUID();
  return {
    format: SAVED_FORMAT,
    version: SAVED_VERSION,
    model: { id: model.modelId, params: model.params },
    messages: [...outgoing.messages, message],
    reply: { id, providerId, modelId, finishReason, usage },
    tools: toolkit.tools.map(({ name, parameters }) => ({ name, schema: schemaHash(parameters) })),
    webSearch: toolkit.providerTools.length > 0 || undefined,
    toolChoice: turn.toolChoice,
    ...listed,
    hasHost: conversation.environment.origin.host !== undefined,
    // Middleware that answers by itself names no mode.
    formattingMode: format && (reply.formattingMode ?? format.mode ?? "strict"),
    calls: round?.executions.map(savedCall) ?? [],
    copyId: round?.copyId ?? "",
    unknownWrites: round?.inheritedWrites() ?? conversation.unknownWrites,
    toolRounds: outgoing.toolRounds,
    totalUsage: turn.totalUsage,
    hasUncounted: turn.hasUncounted || undefined,
    charges: charges.includes(null) ? undefined : charges,
    prices,
    summarizeWith:
      typeof summarizeWith === "string"
        ? { id: summarizeWith, params: {} }
        : summarizeWith && { id: summarizeWith.modelId, params: summarizeWith.params },
    shortening,
    limits: Object.fromEntries(
      Object.entries(limits).map(([name, value]) => [name, value === Infinity ? null : value]),
    ),
    timeoutMs,
  };
}

function savedCall(execution: ToolExecution): SavedCall {
  const { toolCall, approval, subAgent, savedSubAgent, innerWrites } = execution;
  const { decision, shown } = approval;
  const known = {
    decision: decision && { ...decision, call: callHash(toolCall) },
    shown: shown ? { call: callHash(toolCall), args: shown } : undefined,
  };
  if (execution.state === "paused")
    return {
      ...known,
      innerWrites,
      subAgent: subAgent ? toSaved(subAgent.latest) : savedSubAgent!.form,
    };
  const output = execution.outputSoFar("it was still running when the conversation was saved.");
  return { ...known, output: output?.toJSON() };
}
