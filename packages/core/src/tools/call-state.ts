import type { ToolExecutionError } from "../errors";
import type { ToolCall } from "../messages/content";
import type { ToolOutput } from "../messages/tool-output";
import { digest } from "../schema/canonical";
import { comparable } from "../schema/exact-numbers";
import type { Checked } from "./definition";
import type { RunScope } from "./run-scope";

/** The answer to a write that needs confirmation. */
export interface Decision {
  readonly approved: boolean;
  /** For the model, on a denial. */
  readonly reason?: string | undefined;
}

/** A write that is valid and authorized, and waits for a decision. */
export interface PendingApproval {
  readonly id: string;
  readonly name: string;
  /** The values that the tool will get, as frozen JSON. Show these, not the model's own text. */
  readonly args: Readonly<Record<string, unknown>>;
  readonly toolCall: ToolCall;
}

/** All that is known of one call. It is what makes the call run once. */
export interface CallState {
  readonly toolCall: ToolCall;
  /** No other call has it. */
  readonly callKey: string;
  idempotencyKey: string;
  /** It holds for the name and arguments of `toolCall`, and no others. */
  decision?: Decision | undefined;
  pending?: PendingApproval | undefined;
  /** A hash of the arguments that were shown for approval. No others may run. */
  shown?: string | undefined;
  /** The values behind those, so that a default such as the time is not computed again. */
  reviewed?: Checked | undefined;
  /** A question that `approve` has been asked. */
  asking?: Promise<void> | undefined;
  /** Ends the wait for that answer, once the call is decided or closed some other way. */
  stopAsking?: (() => void) | undefined;
  /** Why the last screening refused it, so that nobody was asked. */
  refusal?: ToolExecutionError | undefined;
  /** What the last attempt rejected with. */
  rejection?: { readonly thrown: unknown } | undefined;
  /** The attempt in progress, from its wait in the queue to the end of its middleware. */
  attempt?: Promise<ToolOutput> | undefined;
  scope?: RunScope | undefined;
  /** Set once the tool is invoked. It outlives an attempt that a middleware fails. */
  execution?: ToolOutput | Promise<ToolOutput> | undefined;
  output?: ToolOutput | undefined;
}

export function callHash({ name, args }: ToolCall): string {
  return digest(JSON.stringify([name, args]));
}

/** A copy may have had its arguments parsed and written again. */
export function isSameCall(one: ToolCall, other: ToolCall): boolean {
  return (
    one.id === other.id &&
    one.name === other.name &&
    (one.args === other.args || comparable(one.args) === comparable(other.args))
  );
}
