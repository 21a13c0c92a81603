import { ToolDeniedError } from "../errors";
import { canonicalJson, digest } from "../schema/canonical";
import { deepFreeze, isRecord } from "../schema/json-schema";
import type { CallState, PendingApproval } from "./call-state";
import type { Checked } from "./definition";

/** The reason that the model is given where a call would run on other values than were approved. */
export const CHANGED_SINCE_SHOWN =
  "its arguments no longer come out as they were shown for approval. Call it again, and leave no value to a default.";

/**
 * What a reviewer is shown of a call. From the first time on, the call is held to it: this gives
 * an error if a default, a transform or a policy has made the values come out otherwise since.
 */
export function review(state: CallState, checked: Checked): PendingApproval | ToolDeniedError {
  const { toolCall } = state;
  const args = JSON.parse(JSON.stringify(checked.args, whole) ?? "{}") as PendingApproval["args"];
  const shown = digest(canonicalJson(args));
  if ((state.shown ??= shown) !== shown) {
    return new ToolDeniedError(toolCall.name, CHANGED_SINCE_SHOWN);
  }
  state.reviewed = checked;
  return Object.freeze({ id: toolCall.id, name: toolCall.name, args: deepFreeze(args), toolCall });
}

/** Unlike in a result, nothing is hidden or masked. */
function whole(this: Record<string, unknown>, key: string, value: unknown): unknown {
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value)))
    return String(value);
  if (value instanceof Set) return [...value];
  if (value instanceof Map)
    return [...value.keys()].some(Object.isExtensible) ? [...value] : Object.fromEntries(value);
  if (!isRecord(value)) return value;
  // `value` has been through toJSON, which may have left fields out.
  const original = this[key] as object;
  const fields = original === value ? value : { ...value, ...original };
  if (Object.keys(fields).length > 0) return fields;
  // A value object, such as a RegExp, has no fields to show.
  const { toString } = original as { toString?: () => string };
  const text = toString?.call(original) ?? "[object ";
  return text.startsWith("[object ") ? fields : text;
}
