import { isDeepStrictEqual } from "node:util";
import { DBOS, type DBOSClient } from "@dbos-inc/dbos-sdk";
import { llm } from "toolscope";
import { CHANGED_SINCE_SHOWN } from "toolscope/integration";
import { step } from "./step";
import { LATE_NEED } from "./tool-calls";

const PENDING_EVENT = "toolscope.pending";
const DECIDED_EVENT = "toolscope.decided:";
const DECISION_TOPIC = "toolscope.decision";
// A wait has to have an end, so the workflow waits again after each.
const WAIT_SECONDS = 7 * 24 * 60 * 60;

const RECEIPT_SECONDS = 5;

/** A write that a workflow is waiting on. */
export interface PendingApproval {
  /** No other call has it, whereas a provider's own id can come again in a later reply. */
  readonly id: string;
  readonly name: string;
  /** The validated arguments, as JSON. */
  readonly args: Record<string, unknown>;
}

/** How a process reaches the workflows: `DBOS` once it is launched, or a `DBOSClient`. */
export type Channel = typeof DBOS | DBOSClient;

interface DecisionMessage extends llm.Decision {
  readonly id: string;
}

/** Runs in the workflow. Who is asked is recorded, since `authorize` and `write` may answer otherwise on a replay. */
export async function awaitDecisions({
  attempts,
  pending,
  decide,
}: llm.OpenDecisions): Promise<void> {
  const keyOf = (call: llm.ToolCall): string =>
    attempts.find(({ toolCall }) => toolCall === call)!.callKey;
  const asked = await step("ask", async () =>
    pending.map(({ name, args, toolCall }) => ({
      callId: toolCall.id,
      id: keyOf(toolCall),
      name,
      args,
    })),
  );
  for (const { id } of pending.map(({ toolCall }) => toolCall))
    if (!asked.some(({ callId }) => callId === id))
      decide(id, { approved: false, reason: LATE_NEED });
  if (asked.length === 0) return;

  const open = new Map(asked.map((each) => [each.id, each]));
  const publish = (): Promise<void> =>
    DBOS.setEvent(
      PENDING_EVENT,
      JSON.stringify(Array.from(open.values(), ({ id, name, args }) => ({ id, name, args }))),
    );
  await publish();
  while (open.size > 0) {
    const message = await DBOS.recv<DecisionMessage>(DECISION_TOPIC, {
      timeoutSeconds: WAIT_SECONDS,
    });
    const call = message && open.get(message.id);
    if (!call) continue;
    const { args = call.args } = pending.find(({ toolCall }) => toolCall.id === call.callId) ?? {};
    // On a replay, a default or a transform may give other values than the reviewer saw.
    const hasChanged = message.approved === true && !isDeepStrictEqual(args, call.args);
    decide(
      call.callId,
      hasChanged
        ? { approved: false, reason: CHANGED_SINCE_SHOWN }
        : { approved: message.approved === true, reason: message.reason },
    );
    open.delete(call.id);
    await publish();
    await DBOS.setEvent(DECIDED_EVENT + call.id, message.approved === true);
  }
}

/** The writes that a workflow is waiting on now. */
export async function pendingApprovals(
  workflowID: string,
  channel: Channel = DBOS,
): Promise<PendingApproval[]> {
  const found = await channel.retrieveWorkflow(workflowID).getStatus();
  if (!found)
    throw new llm.UsageError(
      `There is no workflow ${workflowID}. Give the workflowID of the run's handle.`,
    );
  if (found.status !== "PENDING" && found.status !== "ENQUEUED") return [];
  return JSON.parse(
    (await channel.getEvent<string>(workflowID, PENDING_EVENT, 0)) ?? "[]",
  ) as PendingApproval[];
}

/**
 * Lets a pending write run. It throws if a denial came first. It gives false if no worker has taken
 * a decision within 5 s; this one is then stored, behind any earlier one.
 */
export function approve(workflowID: string, id: string, channel: Channel = DBOS): Promise<boolean> {
  return send(workflowID, { id, approved: true }, channel);
}

/** Keeps a pending write from running. The model is told the reason. It ends as `approve` does. */
export function deny(
  workflowID: string,
  id: string,
  reason?: string,
  channel: Channel = DBOS,
): Promise<boolean> {
  return send(workflowID, { id, approved: false, reason }, channel);
}

async function send(
  workflowID: string,
  message: DecisionMessage,
  channel: Channel,
): Promise<boolean> {
  const ids = (await pendingApprovals(workflowID, channel)).map(({ id }) => id);
  if (!ids.includes(message.id)) {
    throw new llm.UsageError(
      `Workflow ${workflowID} is not waiting on "${message.id}", which may have been decided already. It is waiting on: ${ids.join(", ") || "nothing"}.`,
    );
  }
  await channel.send(workflowID, message, DECISION_TOPIC);
  const held = await channel.getEvent<boolean>(
    workflowID,
    DECIDED_EVENT + message.id,
    RECEIPT_SECONDS,
  );
  if (held === null) return false;
  if (held === message.approved) return true;
  throw new llm.UsageError(
    `Call "${message.id}" of workflow ${workflowID} was ${held ? "approved" : "denied"} by someone else first, and that holds. List pendingApprovals again.`,
  );
}
