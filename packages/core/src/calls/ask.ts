import { refuseUnknownOptions, UsageError } from "../errors";
import { toFormat } from "../formats/format";
import type { Content } from "../messages/message";
import { REQUEST_OPTIONS, type RequestOptions } from "../models/model";
import type { Response } from "../responses/response";
import { LazyResponse, type PendingResponse } from "./lazy-response";
import { loanFor } from "./lending";

/** A prompt's content, or a function that makes it when the request is sent. */
export type AskContent = Content | (() => Content | Promise<Content>);

/** What a `@call` or `@prompt` body returns. It has no model, so it cannot send itself. */
export class Ask extends LazyResponse {
  constructor(
    readonly content: AskContent,
    readonly options: RequestOptions,
  ) {
    super(() => Promise.reject(notReturnedError()));
  }

  /**
   * An async body that returns an ask adopts it, so all that comes out of the body is this
   * rejection. Returning passes it on in one microtask, and awaiting takes at least two. The ask
   * can be claimed for just the first, which is how an awaited ask never gets a model.
   */
  // oxlint-disable-next-line unicorn/no-thenable -- See LazyResponse.
  override then<Fulfilled = Response, Rejected = never>(
    onFulfilled?: ((response: Response) => Fulfilled | PromiseLike<Fulfilled>) | null,
    onRejected?: ((reason: unknown) => Rejected | PromiseLike<Rejected>) | null,
  ): Promise<Fulfilled | Rejected> {
    const error = notReturnedError();
    claimable.set(error, this);
    return Promise.reject(error)
      .then(onFulfilled, onRejected)
      .finally(() => claimable.delete(error));
  }
}

const claimable = new WeakMap<object, Ask>();

function notReturnedError(): UsageError {
  return new UsageError(
    "This llm.ask() has no model, because no @call or @prompt method returned it. Decorate the " +
      "method and write `return llm.ask(…)` with no await, or use new llm.Model(id).call(…).",
  );
}

/** What a prompt body gave, boxed so that an ask is not taken for a promise. */
export function settleBody(returned: unknown): Promise<{ value: unknown }> {
  if (returned instanceof LazyResponse) return Promise.resolve({ value: returned });
  return Promise.resolve(returned).then(
    (value) => ({ value }),
    (thrown: unknown) => {
      const value = claimable.get(thrown as object);
      if (!value) throw thrown;
      return { value };
    },
  );
}

/**
 * The request that a `@call` or `@prompt` method makes. Return it from the method, which supplies
 * the model. Tools, middleware and `authorize` given here are added to the decorator's.
 */
export function ask<Answer = unknown, Deps = unknown>(
  content: AskContent,
  options: RequestOptions<Deps, Answer> = {},
): PendingResponse<Answer> {
  refuseUnknownOptions("llm.ask()", options, REQUEST_OPTIONS);
  const request = new Ask(
    content,
    (options.format
      ? { ...options, format: toFormat(options.format, ask) }
      : options) as RequestOptions,
  );
  return (loanFor(ask)?.send(request) ?? request) as PendingResponse<Answer>;
}
