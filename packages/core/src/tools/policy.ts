import type { LLMError } from "../errors";
import type { ToolCall } from "../messages/content";
import type { ToolOutput } from "../messages/tool-output";
import type { Decision, PendingApproval } from "./call-state";
import type { Context } from "./context";
import type { Origin } from "./host";
import type { RunBounds } from "./run-bounds";
import { type Around, Seam } from "./seam";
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
  /** Replaces the call's context, for this run. */
  ctx?: Context | undefined;
  /** Asked about each write that needs confirmation and has no decision yet. */
  approve?: Approve | undefined;
  /** Stops the tools. Outputs that are finished are kept, and the rest say what became of them. */
  signal?: AbortSignal | undefined;
}

/** One tool call on its way into the pipeline. */
export interface ToolRun {
  readonly toolCall: ToolCall;
  readonly ctx: Context | undefined;
  /** The same for this call in every process, and different for every other call. */
  readonly callKey: string;
  /** The same as `callKey`, unless the call repeats a write whose outcome is unknown. */
  readonly idempotencyKey: string;
  readonly origin: Origin;
  /** Whether a reply made the call. One that the app made up has a random key, which a layer may replace. */
  readonly isProposed: boolean;
  /** The tool's kind of write. It is `"confirm"` where a function decides for each call. */
  readonly write: WriteKind | undefined;
  /** What was decided, if the call needed confirmation. */
  readonly decision: Decision | undefined;
  /** Cancels the run. A `schedule` layer may replace it. */
  readonly signal: AbortSignal | undefined;
}

/** Wraps one tool run, outside its checks. Call `next` to check and run it. */
export type ToolMiddleware = Around<ToolRun, ToolOutput>;

/** The undecided writes of one reply. */
export interface OpenDecisions {
  /** All that could need confirmation. */
  readonly runs: readonly ToolRun[];
  /** Those that are valid and authorized, and do need it. */
  readonly pending: readonly PendingApproval[];
  /** Settles the call with this id. */
  decide(this: void, id: string, decision: Decision): void;
}

export interface ToolHooks {
  /** Wraps a call's checks and its run, once it is that call's turn. */
  readonly tool?: ToolMiddleware;
  /** Wraps all of that and the wait for its turn. It is entered for a reply's calls at once, in their order. */
  readonly schedule?: ToolMiddleware;
  /**
   * Gets decisions where no `approve` is given. It is asked once before a reply's calls run, if any
   * is an undecided write that could need confirmation, even if none is pending. Undefined passes.
   */
  readonly confirm?: (round: OpenDecisions) => Promise<void> | undefined;
  /** Told of each output that has an error. What it throws is logged and changes nothing. */
  readonly onToolError?: (error: NonNullable<ToolOutput["error"]>, run: ToolRun) => unknown;
  /** Told in the same way when `maxToolRounds` or `maxTotalTokens` stops a conversation. */
  readonly onLimit?: (error: LLMError, origin: Origin) => unknown;
}

// It wraps the whole pipeline: no layer can get unchecked arguments to a tool, and what a layer
// throws rejects instead of becoming a result.
export const toolSeam = new Seam<ToolRun, ToolOutput>();

export const scheduleSeam = new Seam<ToolRun, ToolOutput>();

/** The hooks that `llm.use` has installed. */
export const processHooks = new Set<ToolHooks>();

/** What a call has laid down for the tool runs of its responses. */
export interface Policy {
  readonly origin: Origin;
  readonly ctx: Context | undefined;
  readonly authorize: Authorize | undefined;
  readonly middleware: readonly ToolHooks[];
  readonly limits: { readonly maxToolCalls: number; readonly maxConcurrentTools: number };
  readonly bounds: RunBounds;
  /** Those of the earlier rounds. */
  readonly unknownWrites: readonly UnknownWrite[];
}

export function reportFailure(policy: Policy, { error }: ToolOutput, run: ToolRun): void {
  if (error) notify(policy, "onToolError", (hooks) => hooks.onToolError?.(error, run));
}

export function reportLimit(policy: Policy, error: LLMError): LLMError {
  notify(policy, "onLimit", (hooks) => hooks.onLimit?.(error, policy.origin));
  return error;
}

function notify({ middleware }: Policy, name: string, tell: (hooks: ToolHooks) => unknown): void {
  for (const hooks of [...processHooks, ...middleware]) {
    (async (): Promise<unknown> => tell(hooks))().catch((thrown: unknown) => {
      console.error(`toolscope: an ${name} hook threw.`, thrown);
    });
  }
}
