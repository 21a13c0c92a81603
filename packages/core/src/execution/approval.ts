import {
  isMeantForModel,
  messageOf,
  ToolDeniedError,
  type ToolExecutionError,
  untilAborted,
} from "../errors";
import type { ToolCall } from "../messages/content";
import { canonicalJson, digest } from "../schema/canonical";
import { deepFreeze, isRecord } from "../schema/json-schema";
import type { Checked } from "../tools/definition";
import { gate } from "./gate";
import type { Approve } from "./policy";

/** The answer to a write that needs confirmation. */
export interface Decision {
  readonly approved: boolean;
  /** For the model, on a denial. */
  readonly reason?: string | undefined;
}

/** A write that is valid and authorized, and waits for a decision. */
export interface PendingApproval {
  /** The id of its call. In a sub-agent, or where an earlier call had that id, it is a longer one. */
  readonly id: string;
  readonly name: string;
  /** The values that the tool will get, as frozen JSON. Show these, not the model's own text. */
  readonly args: Readonly<Record<string, unknown>>;
  readonly toolCall: ToolCall;
}

/** The reason that the model is given where a call would run on other values than were approved. */
export const CHANGED_SINCE_SHOWN =
  "its arguments no longer come out as they were shown for approval. Call it again, and leave no value to a default.";

/** What has been shown, asked and decided about one tool call. It holds for that name and those arguments alone. */
export class Approval {
  pending: PendingApproval | undefined;
  decision: Decision | undefined;
  /** A hash of the arguments that were shown. No others may run. */
  shown: string | undefined;
  /** The values behind those, so that a default such as the time is not computed again. */
  reviewed: Checked | undefined;
  /** Why the last screening refused the call, so that nobody was asked. */
  refusal: ToolExecutionError | undefined;
  #question: { readonly answered: Promise<void>; drop(): void } | undefined;

  /**
   * What a reviewer is shown of the call. From the first time on, the call is held to it: this gives
   * an error if a default, a transform or a policy has made the values come out otherwise since.
   */
  review(toolCall: ToolCall, checked: Checked, id: string): PendingApproval | ToolDeniedError {
    const { name } = toolCall;
    const args = JSON.parse(JSON.stringify(checked.args, whole) ?? "{}") as PendingApproval["args"];
    const shown = digest(canonicalJson(args));
    if ((this.shown ??= shown) !== shown) return new ToolDeniedError(name, CHANGED_SINCE_SHOWN);
    this.reviewed = checked;
    return Object.freeze({ id, name, args: deepFreeze(args), toolCall });
  }

  /** Asks `approve` about the pending call, once however many callers are waiting for the answer. */
  async ask(approve: Approve, signal: AbortSignal | undefined): Promise<void> {
    if (!this.#question) {
      const { passed, open } = gate();
      this.#question = { answered: Promise.race([passed, this.#answer(approve)]), drop: open };
    }
    const question = this.#question;
    try {
      await untilAborted(question.answered, signal, () => undefined);
    } finally {
      if (this.#question === question) this.#question = undefined;
    }
  }

  /** Ends the wait for `approve`, once the call is decided or closed in some other way. */
  stopAsking(): void {
    this.#question?.drop();
  }

  async #answer(approve: Approve): Promise<void> {
    const { toolCall, args } = this.pending!;
    try {
      const approved = (await approve(toolCall, args)) === true;
      this.decision ??= { approved };
    } catch (thrown) {
      if (!isMeantForModel(thrown)) throw thrown;
      this.decision ??= { approved: false, reason: messageOf(thrown) };
    }
  }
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
