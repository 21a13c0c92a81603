import { isMeantForModel } from "../errors";
import { withoutExcluded } from "./exclusions";
import { isRecord } from "./json-schema";

/** A method by which one of Toolscope's own objects says what a model may see of it. */
export const MODEL_VIEW = Symbol("model view");

/** JSON text that keeps what JSON.stringify would lose. It throws where that cannot be done. */
export function toJson(value: unknown): string {
  // A replacer makes JSON.stringify several times slower, and most results need none.
  return JSON.stringify(value, isPlainData(value, 0) ? undefined : replace) ?? "null";
}

/** Past this depth there may be a cycle, which is for JSON.stringify to report. */
const MAX_PLAIN_DEPTH = 32;

function isPlainData(value: unknown, depth: number): boolean {
  if (typeof value !== "object")
    return typeof value === "number"
      ? Number.isFinite(value)
      : typeof value !== "bigint" && typeof value !== "function";
  if (value === null) return true;
  if (depth > MAX_PLAIN_DEPTH) return false;
  const prototype = Reflect.getPrototypeOf(value);
  if (prototype === Array.prototype)
    return (value as unknown[]).every((item) => isPlainData(item, depth + 1));
  if (prototype !== Object.prototype) return false;
  for (const key in value)
    if (!isPlainData((value as Record<string, unknown>)[key], depth + 1)) return false;
  return true;
}

function replace(this: Record<string, unknown>, key: string, value: unknown): unknown {
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value)))
    return String(value);
  if (typeof value !== "object" || value === null) return value;
  // `value` has been through toJSON, which is where an HTTP client's error shows its headers.
  const original = this[key];
  const view = typeof original === "object" ? modelViewOf(original) : undefined;
  if (view !== undefined) return view;

  if (value instanceof Set) return [...value];
  if (value instanceof Map) {
    const keysAreText = [...value.keys()].every((each) => typeof each === "string");
    return keysAreText ? Object.fromEntries(value) : [...value];
  }
  const { then, next } = value as { then?: unknown; next?: unknown };
  if (typeof then === "function") throw new TypeError("It holds a promise; await that first.");
  if (typeof next === "function")
    throw new TypeError("It holds an iterator; collect that into an array.");
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  if (!/^(Object|Array|String|Number|Boolean)$/.test(kind) && Object.keys(value).length === 0) {
    throw new TypeError(`It holds a ${kind}, which JSON would leave empty; return its content.`);
  }
  const prototype = Reflect.getPrototypeOf(original as object);
  const isInstance = prototype !== null && Reflect.getPrototypeOf(prototype) !== null;
  return isInstance && isRecord(value) ? withoutExcluded(prototype, value) : value;
}

/** The text that stands for a value which is not sent as JSON, such as a string. */
export function modelViewOf(value: unknown): string | undefined {
  if (typeof value !== "object" || value === null)
    return typeof value === "string" ? value : undefined;
  // A returned error is as private as a thrown one.
  if (value instanceof Error) return isMeantForModel(value) ? value.message : "An error occurred.";
  return (value as { [MODEL_VIEW]?: () => string })[MODEL_VIEW]?.();
}
