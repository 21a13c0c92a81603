import type { Reply } from "../conversation/accumulator";
import type { SendOptions } from "../conversation/options";
import type { RetryFailure } from "../conversation/retry";
import { checkOptions, type LLMError, optionRules, splitOptions, UsageError } from "../errors";
import type { Decision, PendingApproval } from "../execution/approval";
import type { WriteKind } from "../execution/policy";
import type { Format } from "../formats/format";
import type { Charge } from "../messages/bill";
import type { ToolCall } from "../messages/content";
import type { Message } from "../messages/message";
import type { ToolOutput } from "../messages/tool-output";
import type { TotalUsage } from "../messages/usage";
import type { Params } from "../providers/provider";
import { isPlainObject } from "../schema/json-schema";
import type { Toolkit } from "../tools/toolkit";
import type { Around } from "./compose";
import type { Context } from "./context";
import type { RunEvent, RunInfo } from "./events";
import type { Origin } from "./host";

/** One request on its way to a provider. */
export interface ModelRequest extends Readonly<SendOptions> {
  readonly origin: Origin;
  readonly run: RunInfo;
  readonly modelId: string;
  readonly params: Readonly<Params>;
  readonly messages: readonly Message[];
  /** For reading only: a request always offers the tools that its response can run. */
  readonly toolkit: Toolkit;
  /** For reading only. Its instructions are added to `messages` later, once the provider is known. */
  readonly format: Format | undefined;
  readonly ctx: Context | undefined;
  /** Whether chunks go to the caller as they come. `next` still resolves with the whole reply. */
  readonly stream: boolean;
  /** The tries that have failed so far. It grows while `next` runs. */
  readonly retryFailures: readonly RetryFailure[];
  /** Set on a request to `summarizeWith`, whose reply is not part of the conversation. */
  readonly purpose?: "summary" | undefined;
}

/** Wraps one model request, with all of its retries. Call `next` to send it. */
export type RequestMiddleware = Around<ModelRequest, Reply>;

/** One tool call on its way into the pipeline. */
export interface ToolAttempt {
  readonly toolCall: ToolCall;
  readonly ctx: Context | undefined;
  /** The same for this call in every process, and different for every other call. */
  readonly callKey: string;
  /** The same as `callKey`, unless the call repeats a write whose outcome is unknown. */
  readonly idempotencyKey: string;
  readonly origin: Origin;
  /** Undefined for a call that the app made up. Its key is random, and a layer may replace it. */
  readonly run: RunInfo | undefined;
  /** The tool's kind of write. It is `"confirm"` where a function decides for each call. */
  readonly write: WriteKind | undefined;
  /** What was decided, if the call needed confirmation. */
  readonly decision: Decision | undefined;
  /** Cancels the call. A `schedule` layer may replace it. */
  readonly signal: AbortSignal | undefined;
  /** Set for a sub-agent. `earlier` resolves once the reply's earlier sub-agents have stopped. */
  readonly subAgent:
    { readonly earlier: Promise<unknown>; readonly timeoutMs: number | undefined } | undefined;
  /** The tokens of the calls made inside the tool. A layer that answers from a record adds the recorded ones. */
  readonly nestedUsage: {
    readonly total: TotalUsage;
    /** What their cost is worked out from. Usage that is added without them makes the cost unknown. */
    readonly charges: readonly Charge[];
    add(usage: TotalUsage, charges?: readonly Charge[]): void;
  };
}

/** Wraps one tool call, outside its checks. Call `next` to check and run it. */
export type ToolMiddleware = Around<ToolAttempt, ToolOutput>;

/** The undecided writes of one reply. */
export interface OpenDecisions {
  /** All that could need confirmation. */
  readonly attempts: readonly ToolAttempt[];
  /** Those that are valid and authorized, and do need it. */
  readonly pending: readonly PendingApproval[];
  /** Settles the approval, or the tool call, that has this id. */
  decide(this: void, id: string, decision: Decision): void;
}

/** Code that wraps or watches requests, tool calls and runs. */
export interface Middleware {
  readonly request?: RequestMiddleware;
  /** Wraps a tool call's checks and its tool, once it is that call's turn. */
  readonly tool?: ToolMiddleware;
  /** Wraps all of that and the wait for its turn. It is entered for a reply's calls at once, in their order. */
  readonly schedule?: ToolMiddleware;
  /**
   * Gets decisions where no `approve` is given. It is asked once before a reply's calls run, if any
   * is an undecided write that could need confirmation, even if none is pending. Undefined passes.
   */
  readonly confirm?: (round: OpenDecisions) => Promise<void> | undefined;
  /** Told of each event of a run, in a hand-written loop too. What it throws is logged and changes nothing. */
  readonly onEvent?: (event: RunEvent, run: RunInfo) => unknown;
  /** Told in the same way of each output that has an error. */
  readonly onToolError?: (error: NonNullable<ToolOutput["error"]>, attempt: ToolAttempt) => unknown;
  /** Told in the same way when `maxToolRounds`, `maxTotalTokens` or `maxCostUsd` stops a run. */
  readonly onLimit?: (error: LLMError, origin: Origin) => unknown;
}

const HOOKS = [
  "request",
  "tool",
  "schedule",
  "confirm",
  "onEvent",
  "onToolError",
  "onLimit",
] as const;
const HOOK_RULES = Object.fromEntries(HOOKS.map((name) => [name, optionRules.function]));

export function checkMiddleware(middleware: Middleware): Middleware {
  if (typeof middleware !== "object" || !HOOKS.some((name) => middleware?.[name])) {
    throw new UsageError(
      `Middleware needs one of the functions ${HOOKS.join(", ")}: { request(request, next) { … } }.`,
    );
  }
  // An instance of a class may have fields of its own.
  checkOptions(
    "Middleware",
    isPlainObject(middleware) ? middleware : splitOptions(middleware, HOOK_RULES)[0],
    HOOK_RULES,
  );
  return middleware;
}
