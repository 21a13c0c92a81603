import type { RunState } from "../conversation/run-state";
import { type Context, CONTEXT_RULE } from "../environment/context";
import type { Environment } from "../environment/environment";
import { optionRules } from "../errors";
import type { ToolCall } from "../messages/content";
import type { PendingApproval } from "./approval";
import type { AttemptScope } from "./attempt-scope";
import type { Limits } from "./limits";
import type { Round } from "./round";
import type { Offered } from "./runnable";
import type { UnknownWrite } from "./unknown-writes";

/** A call whose arguments are valid, as `authorize` and `write` see it. */
export interface ToolRequest<Args = Record<string, unknown>, Ctx = Context, Self = unknown> {
  /** The service, for a method. */
  readonly self: Self;
  readonly ctx: Ctx;
  /** The validated arguments, by name. */
  readonly args: Args;
  readonly toolCall: ToolCall;
}

/** Only `true` allows the call. The message of an `llm.ToolError` thrown here reaches the model. */
export type Authorize<Request = ToolRequest> = (request: Request) => boolean | Promise<boolean>;

/** `"confirm"` waits for a person. `"idempotent"` runs at once, and is safe to repeat by its key. */
export type WriteKind = "confirm" | "idempotent";

/** Only `true` approves. To deny with a reason, throw an `llm.ToolError`. */
export type Approve = (
  toolCall: ToolCall,
  args: PendingApproval["args"],
) => boolean | Promise<boolean>;

/** What `executeTools` and `execute` take. */
export interface ExecuteOptions {
  /** Replaces the call's context, for these tool calls. */
  ctx?: Context | undefined;
  /** Asked about each write that needs confirmation and has no decision yet. */
  approve?: Approve | undefined;
  /** Stops the tools. Outputs that are finished are kept, and the rest say what became of them. */
  signal?: AbortSignal | undefined;
}

export const EXECUTE_RULES = {
  ctx: CONTEXT_RULE,
  approve: optionRules.function,
  signal: optionRules.signal,
};

/** What a conversation lays down for its tool calls. */
export interface Policy {
  readonly environment: Environment;
  readonly ctx: Context | undefined;
  readonly authorize: Authorize | undefined;
  readonly limits: Readonly<Limits>;
  /** The earlier rounds' writes whose outcome is unknown. */
  readonly unknownWrites: readonly UnknownWrite[];
  /** The tool call that the conversation takes place inside, if any. */
  readonly parent: AttemptScope | undefined;
  /** In a sub-agent, what its approvals' ids begin with, since its calls' own may equal the outer run's. */
  readonly idPrefix: string;
  /** Whether a store keeps it, so that a person may see a pause, and answer it, in any process. */
  readonly isChat?: boolean | undefined;
}

/** One `executeTools` or `execute` in progress. Its `signal` stands for all that can stop it. */
export interface Operation extends ExecuteOptions {
  readonly round: Round;
  readonly offered: Offered;
  /** Undefined for a call that the app made up, and while a reply that has just come is screened. */
  readonly run: RunState | undefined;
  /** Whether it runs one call, and not all of a reply's. */
  readonly isSingle: boolean;
}

export function bothAuthorize(
  first: Authorize | undefined,
  second: Authorize | undefined,
): Authorize | undefined {
  return first && second
    ? async (request) => (await first(request)) === true && second(request)
    : (first ?? second);
}
