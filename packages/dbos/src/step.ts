import { setTimeout as sleep } from "node:timers/promises";
import { DBOS, Error as DBOSErrors } from "@dbos-inc/dbos-sdk";
import { llm } from "toolscope";
import { deserializeError, serializeError } from "toolscope/integration";

// Users' databases keep these records for good. Any change to them needs a new version and a migration.
// Version 2 added sub-agents and nested usage, so a record of version 1 is one that has neither.
const VERSION = 2;
// DBOS polls for a cancellation about once a second.
const CANCELLATION_DELAY_MS = 5_000;

type Recorded<Value> = { readonly version: number } & (
  { readonly value: Value } | { readonly error: string }
);

/**
 * Runs `work` as the workflow's next step, which takes its number before this returns. The outcome
 * is always read back from its record, so that a first run and a replay see the same thing.
 * @param work Gets a signal that aborts if the workflow is cancelled.
 */
export async function step<Value>(
  name: string,
  work: (cancelled: AbortSignal) => Promise<Value>,
): Promise<Value> {
  // As text, since DBOS's serializer refuses keys such as "constructor", which a result may have.
  const text = await DBOS.runStep(async () => JSON.stringify(await attempt(work)), {
    name: `toolscope.${name}`,
  });
  const recorded = JSON.parse(text) as Recorded<Value>;
  if (!(recorded.version <= VERSION)) {
    throw new llm.RestoreError(
      `Workflow ${DBOS.workflowID} has a step of format version ${recorded.version}, and this Toolscope reads up to ${VERSION}. Upgrade it on this worker.`,
    );
  }
  // DBOS would give a recorded error back as a plain one, and `instanceof` would take another branch.
  if ("error" in recorded) throw deserializeError(recorded.error);
  return recorded.value;
}

async function attempt<Value>(
  work: (cancelled: AbortSignal) => Promise<Value>,
): Promise<Recorded<Value>> {
  const { cancelSignal: signal } = DBOS.stepStatus!;
  try {
    return { version: VERSION, value: await work(signal) };
  } catch (error) {
    // DBOS would record it as the step's outcome unless it has seen the cancellation itself.
    if (error instanceof DBOSErrors.DBOSWorkflowCancelledError)
      await sleep(CANCELLATION_DELAY_MS, undefined, { signal }).catch(() => undefined);
    if (signal.aborted || !(error instanceof llm.LLMError)) throw error;
    return { version: VERSION, error: serializeError(error) };
  }
}

/** The error by which DBOS stops a workflow, if that is what lies behind a failure. */
export function engineStop(error: unknown): Error | undefined {
  const seen = new Set<unknown>();
  for (let each = error; each instanceof Error && !seen.has(each); each = each.cause) {
    if (
      each instanceof DBOSErrors.DBOSWorkflowCancelledError ||
      each instanceof DBOSErrors.DBOSWorkflowConflictError ||
      each instanceof DBOSErrors.DBOSUnexpectedStepError
    )
      return each;
    seen.add(each);
  }
  return undefined;
}

export function outOfOrder(subject: string): llm.UsageError {
  return new llm.UsageError(
    `Workflow ${DBOS.workflowID} reached ${subject} at another step than when it first ran, so the record there is not its own. Run each concurrent conversation in a child workflow.`,
  );
}
