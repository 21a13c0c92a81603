import { UsageError } from "../errors";
import type { Content } from "../messages/message";
import { type ModelLike, REQUEST_OPTIONS, type RequestOptions, toModel } from "../models/model";
import { Response } from "../responses/response";
import { Context, EMPTY_CONTEXT } from "../tools/context";
import type { Authorize, ToolRequest } from "../tools/policy";
import { collectTools, type Tools } from "../tools/toolkit";
import { Ask, settleBody } from "./ask";
import { LazyResponse, type PendingResponse } from "./lazy-response";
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

/** Runs a prompt's body now, and sends what it gave when the result is awaited. */
export function invoke(invocation: Invocation): PendingResponse {
  let settled: Promise<{ value: unknown }>;
  try {
    const { body, wrappedMethod: methodName } = invocation;
    const sendOwn = (ask: Ask): PendingResponse => new LazyResponse(() => send(invocation, ask));
    settled = settleBody(
      methodName === undefined ? body() : lend({ methodName, send: sendOwn }, body),
    );
  } catch (thrown) {
    settled = Promise.reject(thrown);
  }
  // A failure is delivered to whoever awaits the response, however much later.
  settled.catch(() => undefined);
  return new LazyResponse(async () => send(invocation, (await settled).value));
}

async function send(
  { model, options, self, args, wrappedMethod }: Invocation,
  given: unknown,
): Promise<Response> {
  if (given instanceof Response || (given instanceof LazyResponse && !(given instanceof Ask))) {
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
  return toModel(model).call(typeof content === "function" ? await content() : content, {
    ...options,
    // An option that the body leaves undefined does not lift the decorator's limit.
    ...Object.fromEntries(Object.entries(asked).filter(([, value]) => value !== undefined)),
    ctx,
    tools: [...collectTools(listed ?? [], self), ...collectTools(asked.tools ?? [], self)],
    authorize: both(options.authorize as Authorize | undefined, asked.authorize),
    middleware: [...(options.middleware ?? []), ...(asked.middleware ?? [])],
  });
}

function both(first: Authorize | undefined, second: Authorize | undefined): Authorize | undefined {
  return first && second
    ? async (request) => (await first(request)) === true && second(request)
    : (first ?? second);
}
