import { UsageError } from "../errors";
import type { Content } from "../messages/message";
import { type ModelLike, type RequestOptions, toModel } from "../models/model";
import { Response } from "../responses/response";
import { Context } from "../tools/context";
import { collectTools, type Tools } from "../tools/toolkit";
import { Ask, settleBody } from "./ask";
import { LazyResponse, type PendingResponse } from "./lazy-response";
import { lend } from "./lending";

export interface PromptOptions<Self = undefined> extends Omit<RequestOptions, "tools" | "ctx"> {
  /** What the model may call. As a function, it gets the service and runs for each call. */
  tools?: Tools | ((self: Self) => Tools) | undefined;
}

export const PROMPT_OPTIONS = ["tools", "middleware", "maxToolRounds"];

export interface Invocation {
  readonly model: ModelLike;
  readonly options: PromptOptions<never>;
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
  const listed = typeof options.tools === "function" ? options.tools(self as never) : options.tools;
  return toModel(model).call(typeof content === "function" ? await content() : content, {
    tools: [...collectTools(listed ?? [], self), ...collectTools(asked.tools ?? [], self)],
    ctx: asked.ctx ?? (args[0] instanceof Context ? args[0] : undefined),
    middleware: [...(options.middleware ?? []), ...(asked.middleware ?? [])],
    maxToolRounds: asked.maxToolRounds ?? options.maxToolRounds,
  });
}
