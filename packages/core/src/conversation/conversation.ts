import { scopeOf } from "../environment/context";
import { Environment } from "../environment/environment";
import { cluesOf, type Origin, originOf } from "../environment/host";
import type { AttemptScope } from "../execution/attempt-scope";
import { unknownWritesIn } from "../execution/dispatch";
import { DEFAULT_LIMITS, withLimits } from "../execution/limits";
import { bothAuthorize, type Policy } from "../execution/policy";
import { RunBounds } from "../execution/run-bounds";
import type { UnknownWrite } from "../execution/unknown-writes";
import type { Format } from "../formats/format";
import { toMessages } from "../messages/conversation";
import type { Content } from "../messages/message";
import { NO_USAGE } from "../messages/usage";
import { isRecord } from "../schema/json-schema";
import { type Toolkit, toolkitOf } from "../tools/toolkit";
import type { Model, ModelLike } from "./model";
import type { Prices } from "./money/prices";
import type { RequestOptions } from "./options";
import { RunState } from "./run-state";
import type { Sent } from "./shortening/shortener";
import type { Shortening } from "./shortening/state";
import type { Outgoing } from "./turn";

/** What holds from one turn to the next. It is never edited, so a conversation can branch at any turn. */
export interface Conversation extends Policy {
  readonly model: Model;
  readonly toolkit: Toolkit;
  readonly format: Format | undefined;
  readonly listed: Listed;
  readonly prices: Prices | undefined;
  readonly summarizeWith: ModelLike | undefined;
  /** Whether it is a chat or a chat's sub-agent, and so is shortened when a provider refuses its length. */
  readonly isInChat: boolean;
  readonly shortening: Shortening | undefined;
  readonly sent?: Sent | undefined;
}

/** What is saved of the code that a conversation was given, so that loading can tell if any is missing. */
export interface Listed {
  readonly hasAuthorize: boolean;
  readonly middlewareCount: number;
  /** For a call: the options that are code and did not come from its decorator, but from `llm.ask`. */
  readonly asked: readonly string[] | undefined;
}

/** What a conversation knows that its messages do not say. It is plain JSON. */
export interface Carried {
  readonly unknownWrites: readonly UnknownWrite[];
  /** Absent until the conversation is first cut. It is ignored where it does not fit the messages or the model. */
  readonly shortening?: Shortening | undefined;
}

/** Where a conversation begins, besides what its options say. */
export interface Start {
  readonly origin?: Origin;
  /** The tool call that it is the sub-agent of. */
  readonly delegatedBy?: AttemptScope | undefined;
  readonly asked?: Listed["asked"];
  readonly isChat?: boolean | undefined;
  /** For one that goes on from a stored history. */
  readonly carried?: Carried | undefined;
}

/** The outer run's budgets are checked there, and a sub-agent has a history and a window of its own. */
const NOT_INHERITED = {
  maxTotalTokens: Infinity,
  maxCostUsd: Infinity,
  maxInputTokens: Infinity,
  maxMessages: Infinity,
};

export function newConversation(
  model: Model,
  options: RequestOptions,
  start: Start,
  { unknownWrites, shortening }: Carried,
): Conversation {
  const { tools, ctx, authorize, middleware = [], prices, summarizeWith } = options;
  const { origin = originOf(cluesOf(ctx, options.signal)), delegatedBy, asked, isChat } = start;
  const parent = delegatedBy ?? scopeOf(ctx);
  const around = parent?.operation?.round.policy;
  // A sub-agent works for the outer call, so that call's rules hold in it too.
  const outer = delegatedBy && around;
  const enclosing = parent?.turn?.conversation;
  const limits = outer
    ? { ...outer.limits, ...NOT_INHERITED }
    : withLimits(DEFAULT_LIMITS, { maxDepth: around?.limits.maxDepth });
  return {
    environment: new Environment(origin, middleware, outer?.environment),
    model,
    toolkit: toolkitOf(tools),
    format: options.format as Format | undefined,
    ctx,
    authorize: bothAuthorize(outer?.authorize, authorize),
    limits: withLimits(limits, options),
    unknownWrites: around && unknownWrites.length === 0 ? around.unknownWrites : unknownWrites,
    parent,
    idPrefix: outer ? `${outer.idPrefix}${delegatedBy.execution.toolCall.id}/` : "",
    isChat,
    isInChat: Boolean(isChat ?? (outer && enclosing?.isInChat)),
    prices: prices ? { ...enclosing?.prices, ...prices } : enclosing?.prices,
    summarizeWith,
    shortening: isRecord(shortening) ? shortening : undefined,
    listed: { hasAuthorize: authorize !== undefined, middlewareCount: middleware.length, asked },
  };
}

/** The first request of a new conversation. Its `format` has been through `toFormat`. */
export function firstRequest(
  model: Model,
  content: Content,
  options: RequestOptions,
  start: Start = {},
): Outgoing {
  const unknownWrites = start.carried?.unknownWrites ?? unknownWritesIn(content);
  const carried = { unknownWrites, shortening: start.carried?.shortening };
  const conversation = newConversation(model, options, start, carried);
  const { signal, timeoutMs = start.delegatedBy?.turn?.run.bounds.timeoutMs } = options;
  return {
    conversation,
    run: new RunState(conversation, new RunBounds({ signal, timeoutMs })),
    messages: toMessages(content),
    options,
    toolRounds: 0,
    totalUsage: NO_USAGE,
  };
}
