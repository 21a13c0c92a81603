import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { DBOS } from "@dbos-inc/dbos-sdk";
import { llm } from "toolscope";
import { underSignals } from "toolscope/integration";
import { engineStop, outOfOrder, step } from "./step";

type Next = Parameters<llm.ToolMiddleware>[1];

interface CallRecord {
  /** The call's `callKey`, under the name that the format has for it. */
  readonly idempotencyKey: string;
  readonly output: ConstructorParameters<typeof llm.ToolOutput>[0];
}

/** Records that a confirmed write is about to start. It gives false if an earlier execution has done so. */
const claims = new WeakMap<llm.ToolCall, () => Promise<boolean>>();

export async function recordCall(run: llm.ToolRun, next: Next): Promise<llm.ToolOutput> {
  const { toolCall, isProposed } = run;
  // The model chooses the name, and PostgreSQL cannot store every character.
  const name = toolCall.name.slice(0, 64).replace(/[^\w-]/g, "_");
  const closeClaim = run.write === "confirm" ? openClaim(toolCall, name) : undefined;

  const { idempotencyKey, output } = await step<CallRecord>(`tool:${name}`, async (cancelled) => {
    const key = isProposed ? run.idempotencyKey : `${DBOS.workflowID}-${DBOS.stepID}`;
    const outcome = await underSignals([run.signal, cancelled], (signal) =>
      next({ ...run, idempotencyKey: key, signal }),
    ).catch((error: unknown) => {
      if (!(error instanceof llm.ApprovalRequiredError)) throw error;
      return failed(toolCall, new llm.ToolDeniedError(toolCall.name, LATE_NEED));
    });
    // A failure that DBOS caused is not the tool's result. The call runs again if the workflow is resumed.
    if (outcome.error) cancelled.throwIfAborted();
    const stop = engineStop(outcome.error);
    if (stop) throw stop;
    return { idempotencyKey: isProposed ? run.callKey : key, output: outcome.toJSON() };
  });
  await closeClaim?.();
  if (isProposed && idempotencyKey !== run.callKey) throw outOfOrder(`a call of "${name}"`);
  return new llm.ToolOutput(output);
}

export const LATE_NEED = "it came to need confirmation after that was asked for. Call it again.";

/** Takes the claim's step number now, and leaves the step open until it is the write's turn. */
function openClaim(toolCall: llm.ToolCall, name: string): () => Promise<unknown> {
  const token = randomUUID();
  let settle: (value: string | null) => void;
  const settled = new Promise<string | null>((resolve) => (settle = resolve));
  const recorded = step(`start:${name}`, async (cancelled) => {
    await Promise.race([settled, once(cancelled, "abort")]);
    cancelled.throwIfAborted();
    return settled;
  });
  // It is awaited only if the call's own step gets that far.
  recorded.catch(() => undefined);
  claims.set(toolCall, async () => (settle(token), (await recorded) === token));
  return () => (settle(null), recorded);
}

/** A person allowed such a write once, and it may not be safe to repeat, so a crash does not repeat it. */
export function claimWrite(
  { toolCall, decision }: llm.ToolRun,
  next: Next,
): Promise<llm.ToolOutput> {
  const claim = decision?.approved ? claims.get(toolCall) : undefined;
  if (!claim) return next();
  return claim().then((isFirst) =>
    isFirst
      ? next()
      : failed(
          toolCall,
          new llm.ToolCancelledError(
            toolCall.name,
            true,
            "its worker stopped. Check whether it took effect.",
          ),
        ),
  );
}

function failed({ id, name }: llm.ToolCall, error: llm.ToolExecutionError): llm.ToolOutput {
  return new llm.ToolOutput({ id, name, result: error.message, error });
}
