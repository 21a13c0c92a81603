import { UsageError } from "./base";

// Node fires a longer timer at once.
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** An ignored option could be a safety rule that the caller believes to be in force. */
export function refuseUnknownOptions(
  subject: string,
  options: object,
  known: readonly string[],
): void {
  if (typeof options !== "object" && options !== undefined)
    throw new UsageError(
      `${subject} was given a ${typeof options} as its options. Give an object with any of: ${known.join(", ")}.`,
    );
  for (const key in options) {
    if (!known.includes(key)) {
      throw new UsageError(`${subject} has no option "${key}". Use one of: ${known.join(", ")}.`);
    }
  }
}

export function checkTimeout(subject: string, timeoutMs: number | undefined): void {
  if (timeoutMs === undefined || (timeoutMs > 0 && timeoutMs <= MAX_TIMER_MS)) return;
  throw new UsageError(
    `${subject} has timeoutMs ${timeoutMs}. Give milliseconds above 0 and up to ${MAX_TIMER_MS}.`,
  );
}
