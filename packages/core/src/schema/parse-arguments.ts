import type { ArgumentFault } from "../errors";
import { isHuge, isRounded, parseExact } from "./exact-numbers";
import { formatPath } from "./faults";
import { isRecord } from "./json-schema";

const MAX_ARGUMENT_BYTES = 1024 * 1024;
export const MAX_DEPTH = 64;

const ROUNDED =
  `is beyond ±${Number.MAX_SAFE_INTEGER}, so it would be rounded. Give it as a string if the schema ` +
  "allows one, or with an exponent and at most 15 digits if it need not be exact; " +
  "otherwise say that it cannot be given";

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
  let json: string;
  let args: unknown;
  try {
    args = JSON.parse((json = withoutExtraEncoding(text)));
  } catch {
    return refusal("must be valid JSON");
  }
  if (!isRecord(args)) return refusal("must be a JSON object");

  let hasNull = false;
  let hasHuge = false;
  const pathFromFault: (string | number)[] = [];

  function findFault(value: unknown, depth: number): string | undefined {
    if (typeof value === "number") {
      hasHuge ||= isHuge(value);
      // JSON.parse reads 1e999 as Infinity.
      return Number.isFinite(value) ? undefined : "is too large";
    }
    if (hasHuge && isRounded(value)) return ROUNDED;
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

  // Only its source text tells whether a huge number was rounded.
  const fault = findFault(args, 1) ?? (hasHuge ? findFault(parseExact(json), 1) : undefined);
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
