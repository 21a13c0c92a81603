import { UsageError } from "../errors";
import type { Content } from "../messages/message";
import {
  type ModelLike,
  REQUEST_OPTIONS,
  type RequestOptions,
  toModel,
  withRetry,
} from "../models/model";
import { Response } from "../responses/response";
import { StreamResponse } from "../responses/streaming/stream-response";
import { withoutUndefined } from "../schema/json-schema";
import { Context, EMPTY_CONTEXT } from "../tools/context";
import type { Authorize, ToolRequest } from "../tools/policy";
import { collectTools, type Tools } from "../tools/toolkit";
import { Ask, settleBody } from "./ask";
import { LazyResponse, type Manner, type PendingResponse } from "./lazy-response";
import { lend } from "./lending";

export interface PromptOptions<Self = undefined, Ctx = Context> extends Omit<
  RequestOptions,
  "tools" | "ctx" | "signal" | "authorize"
> {
  /** What the model may call. As a function, it chooses for each call, and so for each user. */
  tools?: Tools | ((self: Self, ctx: Ctx) => Tools) | undefined;
  /** Decides on every tool call of the conversation, before the tool's own `authorize`. */
  authorize?: Authorize<ToolRequest<Record<string, unknown>, Ctx>> | undefined;
}

export const PROMPT_OPTIONS = REQUEST_OPTIONS.filter((name) => name !== "ctx" && name !== "signal");

export interface Invocation {
  readonly model: ModelLike;
  readonly options: PromptOptions<never, never>;
  /** The service, for a method. */
  readonly self: object | undefined;
  /** The prompt's own arguments. A leading `llm.Context` becomes the call's context. */
  readonly args: readonly unknown[];
  readonly body: () => unknown;
  /** The method's name, if another decorator has wrapped it. */
  readonly wrappedMethod?: string | undefined;
}

/** Runs a prompt's body now, and sends what it gave when the result is awaited or streamed. */
export function invoke(invocation: Invocation): PendingResponse {
  const { body, wrappedMethod: methodName } = invocation;
  let settled: Promise<{ value: unknown }>;
  let settleManner: (manner: Manner) => void;
  const manner = new Promise<Manner>((resolve) => (settleManner = resolve));
  try {
    // An ask that a decorator awaits is still sent in the way that the method's caller chooses.
    const sendOwn = (ask: Ask): PendingResponse =>
      new LazyResponse(async (own) => {
        const { stream, retryConfig = own.retryConfig } = await manner;
        return send(invocation, ask, { stream, retryConfig });
      });
    settled = settleBody(
      methodName === undefined ? body() : lend({ methodName, send: sendOwn }, body),
    );
  } catch (thrown) {
    settled = Promise.reject(thrown);
  }
  // A failure is delivered to whoever awaits the response, however much later.
  settled.catch(() => undefined);
  return new LazyResponse(async (chosen) => {
    settleManner(chosen);
    return send(invocation, (await settled).value, chosen);
  });
}

async function send(
  { model, options, self, args, wrappedMethod }: Invocation,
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
  const ctx = asked.ctx ?? (args[0] instanceof Context ? args[0] : undefined);
  const listed =
    typeof options.tools === "function"
      ? options.tools(self as never, (ctx ?? EMPTY_CONTEXT) as never)
      : options.tools;
  const chosen = withRetry(
    toModel(model),
    manner.retryConfig ?? (given as Partial<Ask> | undefined)?.retryConfig,
  );
  return chosen[manner.stream ? "stream" : "call"](
    typeof content === "function" ? await content() : content,
    {
      ...options,
      // An option that the body leaves undefined does not lift the decorator's limit.
      ...withoutUndefined(asked),
      ctx,
      tools: [...collectTools(listed ?? [], self), ...collectTools(asked.tools ?? [], self)],
      authorize: both(options.authorize as Authorize | undefined, asked.authorize),
      middleware: [...(options.middleware ?? []), ...(asked.middleware ?? [])],
    },
  );
}

function both(first: Authorize | undefined, second: Authorize | undefined): Authorize | undefined {
  return first && second
    ? async (request) => (await first(request)) === true && second(request)
    : (first ?? second);
}
