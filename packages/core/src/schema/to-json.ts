import { isMeantForModel } from "../errors";

/** A method by which one of Toolscope's own objects says what a model may see of it. */
export const MODEL_VIEW = Symbol("model view");

/** What a model is sent for a value: a string as it is, and anything else as JSON. */
export function toModelText(value: unknown): string {
  const view = viewOf(value) ?? value;
  return typeof view === "string" ? view : toJson(view);
}

/** JSON text that keeps what JSON.stringify would lose. It throws where that cannot be done. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, replace) ?? "null";
}

function replace(this: Record<string, unknown>, key: string, value: unknown): unknown {
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value)))
    return String(value);
  if (typeof value !== "object" || value === null) return value;
  // `value` has been through toJSON, which is where an HTTP client's error shows its headers.
  const view = viewOf(this[key]);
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
  return value;
}

function viewOf(value: unknown): string | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  // A returned error is as private as a thrown one.
  if (value instanceof Error) return isMeantForModel(value) ? value.message : "An error occurred.";
  return (value as { [MODEL_VIEW]?: () => string })[MODEL_VIEW]?.();
}
