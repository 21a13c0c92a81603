import type { ArgumentFault } from "../errors";
import { formatPath } from "./faults";
import { isRecord } from "./json-schema";

const MAX_ARGUMENT_BYTES = 1024 * 1024;
export const MAX_DEPTH = 64;

export type Arguments = Record<string, unknown>;

export interface Refusal {
  readonly faults: readonly ArgumentFault[];
  /** For the app alone. */
  readonly cause?: unknown;
}

export function refusal(message: string, path = ""): Refusal {
  return { faults: [{ path, message }] };
}

/** Parses a call's JSON text, and refuses what is unsafe whatever the schema says. */
export function parseArguments(
  text: string,
  maxBytes = MAX_ARGUMENT_BYTES,
): { args: Arguments; hasNull: boolean } | Refusal {
  if (exceedsBytes(text, maxBytes)) {
    return refusal(`must be at most ${maxBytes} bytes`);
  }
  let args: unknown;
  try {
    args = JSON.parse(withoutExtraEncoding(text));
  } catch {
    return refusal("must be valid JSON");
  }
  if (!isRecord(args)) return refusal("must be a JSON object");

  let hasNull = false;
  const pathFromFault: (string | number)[] = [];

  function findFault(value: unknown, depth: number): string | undefined {
    // JSON.parse reads 1e999 as Infinity.
    if (typeof value === "number") return Number.isFinite(value) ? undefined : "is too large";
    if (value === null) hasNull = true;
    if (typeof value !== "object" || value === null) return undefined;
    if (depth > MAX_DEPTH) return `is nested more than ${MAX_DEPTH} levels deep`;
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      // Copying such a key in a handler would replace an object's prototype.
      const fault =
        key === "__proto__"
          ? "is not allowed as a key"
          : findFault(Reflect.get(value, key), depth + 1);
      if (fault !== undefined) {
        pathFromFault.push(key);
        return fault;
      }
    }
    return undefined;
  }

  const fault = findFault(args, 1);
  return fault === undefined
    ? { args, hasNull }
    : refusal(fault, formatPath(pathFromFault.reverse()));
}

/** Whether the text takes more than `limit` bytes as UTF-8. */
export function exceedsBytes(text: string, limit: number): boolean {
  if (text.length * 3 <= limit) return false;
  return text.length > limit || new TextEncoder().encode(text).length > limit;
}

/** Some models encode their arguments twice. Throws if such text is not JSON. */
export function withoutExtraEncoding(text: string): string {
  return /^\s*"\s*\{/.test(text) ? (JSON.parse(text) as string) : text;
}
