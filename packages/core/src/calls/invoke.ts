import { UsageError } from "../errors";
import { toMessages } from "../messages/conversation";
import type { Content } from "../messages/message";
import { ORIGIN, originOf } from "../models/host";
import {
  type Model,
  type ModelLike,
  REQUEST_OPTIONS,
  type RequestOptions,
  toModel,
  withRetry,
} from "../models/model";
import { modelFromContext } from "../models/override";
import type { RetryConfig } from "../models/retry";
import { retryConfigOf } from "../responses/conversation";
import { Response } from "../responses/response";
import { StreamResponse } from "../responses/streaming/stream-response";
import { withoutUndefined } from "../schema/json-schema";
import { Context, EMPTY_CONTEXT } from "../tools/context";
import { cluesOf, hostOf, type Method, type Origin } from "../tools/host";
import { needsNest, noApplication } from "../tools/nest-marks";
import type { Authorize, ToolRequest } from "../tools/policy";
import { collectTools, type Tools } from "../tools/toolkit";
import { Ask, settleBody } from "./ask";
import { LazyResponse, type Manner, type PendingResponse } from "./lazy-response";
import { lend } from "./lending";

/** What `@prompt` and `llm.prompt` take. */
export interface PromptOptions<Self = undefined, Ctx = Context, Answer = unknown> extends Omit<
  RequestOptions<unknown, Answer>,
  "tools" | "ctx" | "signal" | "authorize"
> {
  /** What the model may call. As a function, it chooses for each call, and so for each user. */
  tools?: Tools | ((self: Self, ctx: Ctx) => Tools) | undefined;
  /** Decides on every tool call of the conversation, before the tool's own `authorize`. */
  authorize?: Authorize<ToolRequest<Record<string, unknown>, Ctx>> | undefined;
}

export const PROMPT_OPTIONS = REQUEST_OPTIONS.filter((name) => name !== "ctx" && name !== "signal");

export interface Invocation {
  /** Absent for a free prompt, whose request is given one. */
  readonly model?: ModelLike | undefined;
  /** Whether `llm.withModel` replaces that model, as it does a call's. */
  readonly isDefault?: boolean;
  readonly options: PromptOptions<never, never>;
  /** The service, for a method. */
  readonly self: object | undefined;
  /** The prompt's own arguments. A leading `llm.Context` becomes the call's context. */
  readonly args: readonly unknown[];
  readonly body: () => unknown;
  /** That of the method or function. */
  readonly name: string;
  /** The method's name, if another decorator has wrapped it. */
  readonly wrappedMethod?: string | undefined;
  /** Set for a method that has guards or roles. */
  readonly marked?: Method | undefined;
}

interface Setting {
  readonly override: Model | null;
  readonly origin: Origin;
}

/** Runs a prompt's body now, and sends what it gave when the result is awaited or streamed. */
export function invoke(invocation: Invocation): LazyResponse {
  const { body, wrappedMethod: methodName } = invocation;
  // Read now, since the request may be awaited outside the task that it was made in.
  const setting: Setting = {
    override: invocation.isDefault ? modelFromContext() : null,
    origin: originOf(cluesOf(contextIn(invocation.args)), invocation.self, invocation.name),
  };
  let settled: Promise<{ value: unknown }>;
  let settleManner: (manner: Manner) => void;
  const manner = new Promise<Manner>((resolve) => (settleManner = resolve));
  try {
    // An ask that a decorator awaits is still sent in the way that the method's caller chooses.
    const sendOwn = (ask: Ask): PendingResponse =>
      new LazyResponse(async (own) => {
        const { retryConfig = own.retryConfig, ...chosen } = await manner;
        return send(invocation, setting, ask, { ...chosen, retryConfig });
      });
    const run = (): Promise<{ value: unknown }> =>
      settleBody(methodName === undefined ? body() : lend({ methodName, send: sendOwn }, body));
    settled = passGuards(invocation, setting.origin)?.then(run) ?? run();
  } catch (thrown) {
    settled = Promise.reject(thrown);
  }
  // A failure is delivered to whoever awaits the response, however much later.
  settled.catch(() => undefined);
  return new LazyResponse(async (chosen) => {
    settleManner(chosen);
    return send(invocation, setting, (await settled).value, chosen);
  });
}

function contextIn([first]: readonly unknown[]): Context | undefined {
  return first instanceof Context ? first : undefined;
}

function passGuards({ self, marked }: Invocation, { host }: Origin): Promise<void> | undefined {
  if (!marked) return undefined;
  if (host?.authorizeCall) return host.authorizeCall(self!, marked);
  if (needsNest(marked)) throw noApplication(marked);
  return undefined;
}

/** What the body gave to `llm.ask` may tell the host more than the call's arguments did. */
function withClues(origin: Origin, self: object | undefined, asked: RequestOptions): Origin {
  if (!asked.ctx && !asked.signal) return origin;
  const clues = cluesOf(asked.ctx, asked.signal);
  const host = hostOf(self, { ...clues, outer: clues.outer ?? origin.host });
  return host ? { ...origin, host } : origin;
}

async function send(
  { model, options, self, args, wrappedMethod }: Invocation,
  { override, origin }: Setting,
  given: unknown,
  manner: Manner,
): Promise<Response | StreamResponse> {
  const isLent = given instanceof LazyResponse && !(given instanceof Ask);
  if (isLent || given instanceof Response || given instanceof StreamResponse) {
    if (wrappedMethod !== undefined) return given;
    throw new UsageError(
      "A @call or @prompt returned another call's response, so its own model and tools would be " +
        "ignored. Return llm.ask(…), or remove the decorator.",
    );
  }
  const { content, options: asked } = given instanceof Ask ? given : new Ask(given as Content, {});
  const ctx = asked.ctx ?? contextIn(args);
  const rendered = typeof content === "function" ? await content() : content;
  if (manner.onRendered) {
    manner.onRendered(toMessages(rendered));
    throw new UsageError(
      "This request was not sent, since only its messages were asked for. Call the method again.",
    );
  }
  const chosen = chooseModel(
    toModel((manner.model ?? model)!),
    manner.model === undefined ? override : null,
    manner.retryConfig ?? (given as Partial<Ask> | undefined)?.retryConfig,
  );
  const merged = {
    ...options,
    // An option that the body leaves undefined does not lift the decorator's limit.
    ...withoutUndefined(asked),
    [ORIGIN]: withClues(origin, self, asked),
    ctx,
    tools: [...listedTools(options, self, ctx), ...collectTools(asked.tools ?? [], self)],
    authorize: both(options.authorize as Authorize | undefined, asked.authorize),
    middleware: [...(options.middleware ?? []), ...(asked.middleware ?? [])],
  };
  return chosen[manner.stream ? "stream" : "call"](rendered, merged);
}

/** An override keeps the call's retry settings, unless it has its own. */
export function chooseModel(
  own: Model,
  override: Model | null,
  retryConfig: RetryConfig | undefined,
): Model {
  return override
    ? withRetry(override, retryConfigOf(override, retryConfig ?? own.retryConfig))
    : withRetry(own, retryConfig);
}

export function listedTools(
  { tools = [] }: Invocation["options"],
  self: object | undefined,
  ctx = EMPTY_CONTEXT,
): object[] {
  return collectTools(
    (typeof tools === "function" ? tools(self as never, ctx as never) : tools) ?? [],
    self,
  );
}

function both(first: Authorize | undefined, second: Authorize | undefined): Authorize | undefined {
  return first && second
    ? async (request) => (await first(request)) === true && second(request)
    : (first ?? second);
}
