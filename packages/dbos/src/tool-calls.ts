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
  /** Absent in the first record of a sub-agent, whose own steps follow. */
  readonly output?: ConstructorParameters<typeof llm.ToolOutput>[0];
  /** The tokens of the calls made inside the step, which a replay has to count too. */
  readonly usage?: llm.TotalUsage | undefined;
  /** What their cost is worked out from. */
  readonly charges?: readonly llm.Charge[] | undefined;
}

const CLAIM = Symbol("claim");

/** An attempt as the `schedule` layer hands it down to the `tool` layer. */
interface Claimable extends llm.ToolAttempt {
  /** Records that a confirmed write is about to start. It gives false if an earlier execution has done so. */
  readonly [CLAIM]?: (() => Promise<boolean>) | undefined;
}

export const LATE_NEED = "it came to need confirmation after that was asked for. Call it again.";

export async function recordCall(attempt: llm.ToolAttempt, next: Next): Promise<llm.ToolOutput> {
  const { toolCall, run, callKey, subAgent, nestedUsage } = attempt;
  // The model chooses the name, and PostgreSQL cannot store every character.
  const name = toolCall.name.slice(0, 64).replace(/[^\w-]/g, "_");
  const claim = attempt.write === "confirm" ? openClaim(name) : undefined;

  let hasRun = false;
  const record = await step<CallRecord>(`tool:${name}`, async (cancelled) => {
    const key = run ? attempt.idempotencyKey : `${DBOS.workflowID}-${DBOS.stepID}`;
    const idempotencyKey = run ? callKey : key;
    if (subAgent) return { idempotencyKey };
    hasRun = true;
    const output = await underSignals([attempt.signal, cancelled], (signal) => {
      const changed: Claimable = { ...attempt, idempotencyKey: key, signal, [CLAIM]: claim?.take };
      return outputOf(changed, next);
    });
    // A failure that DBOS caused is not the tool's result. The call runs again if the workflow is resumed.
    if (output.error) cancelled.throwIfAborted();
    const usage = nestedUsage.total.totalTokens > 0 ? nestedUsage.total : undefined;
    const charges = usage && nestedUsage.charges;
    return { idempotencyKey, output: output.toJSON(), usage, charges };
  });
  const claimed = await claim?.close();
  if (run && record.idempotencyKey !== callKey) throw outOfOrder(`a call of "${name}"`);
  if (record.usage && !hasRun) nestedUsage.add(record.usage, record.charges);
  if (record.output) return new llm.ToolOutput(record.output);
  // Version 1 ran such a tool as one step, and this one was cut off in the middle.
  if (claimed) return interrupted(toolCall);

  if (subAgent?.timeoutMs !== undefined) {
    throw new llm.UsageError(
      `The sub-agent "${name}" has a timeoutMs, which a replay could not repeat. Remove it, and give the workflow a timeout.`,
    );
  }

  // Steps are numbered as they are taken, so sub-agents take theirs one after another.
  await subAgent?.earlier;
  const idempotencyKey = run ? attempt.idempotencyKey : record.idempotencyKey;
  const output = await outputOf({ ...attempt, idempotencyKey }, next);
  // A replay that has taken other steps inside meets this one in the wrong place, and fails.
  return new llm.ToolOutput(await step(`end:${name}`, async () => output.toJSON()));
}

async function outputOf(attempt: llm.ToolAttempt, next: Next): Promise<llm.ToolOutput> {
  const { toolCall } = attempt;
  const output = await next(attempt).catch((error: unknown) => {
    if (!(error instanceof llm.ApprovalRequiredError)) throw error;
    return failed(toolCall, new llm.ToolDeniedError(toolCall.name, LATE_NEED));
  });
  const stop = engineStop(output.error);
  if (stop) throw stop;
  return output;
}

/** Takes the claim's step number now, and leaves the step open until it is the write's turn. */
function openClaim(name: string): {
  take(this: void): Promise<boolean>;
  close(): Promise<string | null>;
} {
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
  return {
    take: async () => (settle(token), (await recorded) === token),
    close: () => (settle(null), recorded),
  };
}

/** A person allowed such a write once, and it may not be safe to repeat, so a crash does not repeat it. */
export function claimWrite(attempt: Claimable, next: Next): Promise<llm.ToolOutput> {
  const claim = attempt.decision?.approved ? attempt[CLAIM] : undefined;
  if (!claim) return next();
  return claim().then((isFirst) => (isFirst ? next() : interrupted(attempt.toolCall)));
}

function interrupted(toolCall: llm.ToolCall): llm.ToolOutput {
  const reason = "its worker stopped. Check whether it took effect.";
  return failed(toolCall, new llm.ToolCancelledError(toolCall.name, true, reason));
}

function failed({ id, name }: llm.ToolCall, error: llm.ToolExecutionError): llm.ToolOutput {
  return new llm.ToolOutput({ id, name, result: error.message, error });
}
