import { ToolCancelledError, ToolTimeoutError } from "../errors";
import type { ToolCall } from "../messages/content";
import type { ToolOutput } from "../messages/tool-output";
import { canonicalJson, digest } from "../schema/canonical";
import { parseArguments } from "../schema/parse-arguments";
import { runningWrites } from "./process-memory";

/** A write that timed out or was interrupted, so that it may or may not have had its effect. */
export interface UnknownWrite {
  /** A hash of the tool's name and the arguments' values. */
  readonly intent: string;
  readonly idempotencyKey: string;
}

export function isOutcomeUnknown(output: ToolOutput | undefined): boolean {
  const error = output?.error;
  return (
    error instanceof ToolTimeoutError || (error instanceof ToolCancelledError && error.started)
  );
}

/** The same however the model orders or spaces the arguments. */
function intentOf({ name, args }: ToolCall): string {
  const parsed = parseArguments(args);
  return digest(canonicalJson([name, "args" in parsed ? parsed.args : args]));
}

/** For each call, the key of the write that it repeats, if any. No two get the same. */
export function repeatedKeys(
  unknown: readonly UnknownWrite[],
  toolCalls: readonly ToolCall[],
): (string | undefined)[] {
  if (unknown.length === 0) return [];
  const left = [...unknown];
  return toolCalls.map(intentOf).map((intent) => {
    const position = left.findIndex((write) => write.intent === intent);
    return position < 0 ? undefined : left.splice(position, 1)[0]!.idempotencyKey;
  });
}

/** The list after one more write. A repeat that fails leaves the first outcome as unknown as it was. */
export function afterWrite(
  unknown: readonly UnknownWrite[],
  { toolCall, idempotencyKey }: { toolCall: ToolCall; idempotencyKey: string },
  output: ToolOutput | undefined,
): readonly UnknownWrite[] {
  const isOther = (write: UnknownWrite): boolean => write.idempotencyKey !== idempotencyKey;
  if (isOutcomeUnknown(output))
    return [...unknown.filter(isOther), { intent: intentOf(toolCall), idempotencyKey }];
  return output?.error === null ? unknown.filter(isOther) : unknown;
}

export function trackWrite(idempotencyKey: string, work: Promise<unknown>): void {
  const forget = (): void => {
    if (runningWrites.get(idempotencyKey) === end) runningWrites.delete(idempotencyKey);
  };
  const end = Promise.allSettled([runningWrites.get(idempotencyKey), work]).then(forget);
  runningWrites.set(idempotencyKey, end);
}

/** The end of those that are still running in this process. Undefined if none is. */
export function endOf(unknown: readonly UnknownWrite[]): Promise<unknown> | undefined {
  const ends = unknown.flatMap(({ idempotencyKey }) => runningWrites.get(idempotencyKey) ?? []);
  return ends.length > 0 ? Promise.all(ends) : undefined;
}
