import { BaseResponse } from "../conversation/base-response";
import { REQUEST_RULES, type RequestOptions } from "../conversation/options";
import type { Response } from "../conversation/response";
import { checkOptions, UsageError } from "../errors";
import { toFormat } from "../formats/format";
import type { Content } from "../messages/message";
import { MODEL_VIEW } from "../schema/to-json";
import type { Tools } from "../tools/toolkit";
import { LazyResponse, type PendingResponse } from "./lazy-response";

/** A prompt's content, or a function that makes it when the request is sent. */
export type AskContent = Content | (() => Content | Promise<Content>);

/** What `llm.ask` takes besides its content. */
export interface AskOptions<Deps = unknown, Answer = unknown> extends Omit<
  RequestOptions<Deps, Answer>,
  "tools"
> {
  /** What the model may call, besides the decorator's tools. A function is called when the request is sent. */
  tools?: Tools | (() => Tools | Promise<Tools>) | undefined;
}

const ASK = Symbol.for("toolscope:ask");

/** What a `@call` or `@prompt` body returns. It has no model, so it cannot send itself. */
export class Ask extends LazyResponse {
  constructor(
    readonly content: AskContent,
    readonly options: AskOptions,
  ) {
    super(() => Promise.reject(notReturnedError()));
  }

  get [ASK](): Ask {
    return this;
  }

  /**
   * An async body, or a decorator around it, awaits the ask on its way out. So an ask resolves with a
   * token: the call takes the ask back out of it, and any other use of it throws.
   */
  protected override awaited(): Promise<Response> {
    const get = (target: object, key: string | symbol): unknown => {
      if (key === ASK) return this;
      const isMember =
        typeof key === "symbol" ? key === MODEL_VIEW : key !== "then" && !(key in target);
      if (!isMember) return Reflect.get(target, key);
      throw notReturnedError();
    };
    return Promise.resolve(new Proxy({}, { get }) as Response);
  }
}

function notReturnedError(): UsageError {
  return new UsageError(
    "This llm.ask() is not a response: it has no model, because no @call or @prompt method returned it. Decorate the " +
      "method and return the ask, or use new llm.Model(id).call(…). A decorator that needs the response goes above @call.",
  );
}

/** Runs a body, which gives an ask, its token or plain content. The box keeps the promise from awaiting the ask. */
export async function askOf(body: () => unknown): Promise<{ readonly ask: Ask }> {
  const returned = body();
  // Awaiting another call's request would send it.
  const given = isPendingResponse(returned) ? returned : await returned;
  if (given instanceof BaseResponse || isPendingResponse(given)) {
    throw new UsageError(
      "A @call or @prompt returned another call's response, so its own model and tools would be " +
        "ignored. Return llm.ask(…), or remove the decorator.",
    );
  }
  return { ask: (given as Partial<Ask> | undefined)?.[ASK] ?? new Ask(given as Content, {}) };
}

/** For integrations: whether it is a call's request, which is sent when it is awaited or streamed. */
export function isPendingResponse(value: unknown): value is PendingResponse {
  return value instanceof LazyResponse && !(ASK in value);
}

/**
 * The request that a `@call` or `@prompt` method makes. Return it from the method, which supplies
 * the model. Tools, middleware and `authorize` given here are added to the decorator's.
 */
export function ask<Answer = unknown, Deps = unknown>(
  content: AskContent,
  options: AskOptions<Deps, Answer> = {},
): PendingResponse<Answer> {
  checkOptions("llm.ask()", options, REQUEST_RULES);
  const given = options.format ? { ...options, format: toFormat(options.format, ask) } : options;
  return new Ask(content, given as AskOptions) as PendingResponse as PendingResponse<Answer>;
}
