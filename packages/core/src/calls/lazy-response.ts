import { firstRequest, type Start } from "../conversation/conversation";
import type { Model, ModelLike } from "../conversation/model";
import type { RequestOptions } from "../conversation/options";
import { PLAIN, type Response } from "../conversation/response";
import type { ResponseKind } from "../conversation/resume";
import type { RetryConfig } from "../conversation/retry";
import { STREAMED, type StreamResponse } from "../conversation/streaming/stream-response";
import { brand, UsageError } from "../errors";
import { toMessages } from "../messages/conversation";
import type { Content, Message } from "../messages/message";

/** A request that is sent when it is first awaited, for a `Response`, or when `stream()` is called. */
export interface PendingResponse<Answer = unknown> extends Promise<Response<Answer>> {
  /** Sends the request, and gives the reply as soon as it starts. */
  stream(): Promise<StreamResponse<Answer>>;
  /** The prompt's messages. Nothing is sent. */
  messages(): Promise<readonly Message[]>;
}

/** A call's request, once its body and its content have been worked out. */
export interface Rendered {
  readonly content: Content;
  /** Chooses its model and tools. */
  prepare(pending: Pick<LazyResponse, "model" | "retryConfig">): Promise<Prepared>;
}

/** All but the content of a call's first request. */
export interface Prepared {
  readonly model: Model;
  readonly options: RequestOptions;
  readonly start: Start;
}

export class LazyResponse implements PendingResponse {
  readonly [Symbol.toStringTag] = "PendingResponse";
  /** Set by `@retry`. */
  retryConfig: RetryConfig | undefined;
  /** Set by a prompt, which is given its model. */
  model: ModelLike | undefined;
  #sent: { readonly kind: ResponseKind; readonly response: Promise<unknown> } | undefined;

  constructor(readonly render: () => Promise<Rendered>) {}

  stream(): Promise<StreamResponse> {
    return this.#sendOnce(STREAMED) as Promise<StreamResponse>;
  }

  async messages(): Promise<readonly Message[]> {
    return toMessages((await this.render()).content);
  }

  // oxlint-disable-next-line unicorn/no-thenable -- Being awaited is what starts the request.
  then<Fulfilled = Response, Rejected = never>(
    onFulfilled?: ((response: Response) => Fulfilled | PromiseLike<Fulfilled>) | null,
    onRejected?: ((reason: unknown) => Rejected | PromiseLike<Rejected>) | null,
  ): Promise<Fulfilled | Rejected> {
    return this.awaited().then(onFulfilled, onRejected);
  }

  catch<Rejected = never>(
    onRejected?: ((reason: unknown) => Rejected | PromiseLike<Rejected>) | null,
  ): Promise<Response | Rejected> {
    return this.then(undefined, onRejected);
  }

  finally(onFinally?: (() => void) | null): Promise<Response> {
    return this.then().finally(onFinally);
  }

  protected awaited(): Promise<Response> {
    return this.#sendOnce(PLAIN) as Promise<Response>;
  }

  async #sendOnce(kind: ResponseKind): Promise<unknown> {
    this.#sent ??= { kind, response: this.#send(kind) };
    if (this.#sent.kind === kind) return this.#sent.response;
    throw new UsageError(
      "This request was both awaited and streamed. Write `await method(…).stream()`, or call the method again.",
    );
  }

  async #send(kind: ResponseKind): Promise<unknown> {
    const rendered = await this.render();
    const { model, options, start } = await rendered.prepare(this);
    return kind.send(firstRequest(model, rendered.content, options, start));
  }
}

brand({ LazyResponse });
