import { ToolCancelledError, ToolExecutionError, ToolTimeoutError } from "../errors";
import type { ToolCall } from "../messages/content";
import type { ToolOutput } from "../messages/tool-output";
import { digest } from "../schema/canonical";
import type { Definition } from "../tools/definition";
import { runningWrites } from "./process-memory";

const MAX_UNKNOWN_WRITES = 1000;

/** A write that timed out, was interrupted or broke, so that it may or may not have had its effect. */
export interface UnknownWrite {
  /** A hash of the tool's name and the arguments' values. */
  readonly intent: string;
  readonly idempotencyKey: string;
}

/** Whether a tool was left behind while it ran. */
export function wasInterrupted(output: ToolOutput | undefined): boolean {
  const error = output?.error;
  return (
    error instanceof ToolTimeoutError || (error instanceof ToolCancelledError && error.started)
  );
}

/** Whether a write that ended so may or may not have had its effect. */
export function isOutcomeUnknown(output: ToolOutput | undefined): boolean {
  const error = output?.error;
  return wasInterrupted(output) || (error instanceof ToolExecutionError && error.started === true);
}

export function intentOf({ name, args }: ToolCall, definition: Definition): string {
  return digest(`${name} ${definition.meaningOf(args)}`);
}

/** For each call, the key of the write that it repeats, if any. No two get the same. */
export function repeatedKeys(
  unknown: readonly UnknownWrite[],
  toolCalls: readonly ToolCall[],
  definitionOf: (name: string) => Definition | undefined,
): (string | undefined)[] {
  if (unknown.length === 0) return [];
  const left = [...unknown];
  return toolCalls.map((toolCall) => {
    const definition = definitionOf(toolCall.name);
    const intent = definition?.write && intentOf(toolCall, definition);
    const position = left.findIndex((write) => write.intent === intent);
    return position < 0 ? undefined : left.splice(position, 1)[0]!.idempotencyKey;
  });
}

/** The list after one more write. A repeat that fails leaves the first outcome as unknown as it was. */
export function afterWrite(
  unknown: readonly UnknownWrite[],
  { toolCall, idempotencyKey }: { toolCall: ToolCall; idempotencyKey: string },
  definition: Definition,
  output: ToolOutput | undefined,
): readonly UnknownWrite[] {
  const isOther = (write: UnknownWrite): boolean => write.idempotencyKey !== idempotencyKey;
  if (isOutcomeUnknown(output)) {
    const write = { intent: intentOf(toolCall, definition), idempotencyKey };
    return [...unknown.filter(isOther), write].slice(-MAX_UNKNOWN_WRITES);
  }
  return output?.error === null ? unknown.filter(isOther) : unknown;
}

/** The list after a run inside a tool, which began with `inherited` and now has `inner`. */
export function afterInnerRun(
  unknown: readonly UnknownWrite[],
  inherited: readonly UnknownWrite[],
  inner: readonly UnknownWrite[],
): readonly UnknownWrite[] {
  const replaced = new Set([...inherited, ...inner].map(({ idempotencyKey }) => idempotencyKey));
  const others = unknown.filter(({ idempotencyKey }) => !replaced.has(idempotencyKey));
  return [...others, ...inner].slice(-MAX_UNKNOWN_WRITES);
}

export function trackWrite(idempotencyKey: string, work: Promise<unknown>): void {
  const forget = (): void => {
    if (runningWrites.get(idempotencyKey) === end) runningWrites.delete(idempotencyKey);
  };
  const end = Promise.allSettled([runningWrites.get(idempotencyKey), work]).then(forget);
  runningWrites.set(idempotencyKey, end);
}

/** The end of those that are still running in this process. Undefined if none is. */
export function endOf(idempotencyKeys: readonly string[]): Promise<unknown> | undefined {
  const ends = idempotencyKeys.flatMap((key) => runningWrites.get(key) ?? []);
  return ends.length > 0 ? Promise.all(ends) : undefined;
}
