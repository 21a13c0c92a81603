import type { ModelLike } from "../conversation/model";
import type { Response } from "../conversation/response";
import type { RetryConfig } from "../conversation/retry";
import type { StreamResponse } from "../conversation/streaming/stream-response";
import { brand, UsageError } from "../errors";
import type { Message } from "../messages/message";

/** A request that is sent when it is first awaited, for a `Response`, or when `stream()` is called. */
export interface PendingResponse<Answer = unknown> extends Promise<Response<Answer>> {
  /** Sends the request, and gives the reply as soon as it starts. */
  stream(): Promise<StreamResponse<Answer>>;
  /** The prompt's messages. Nothing is sent. */
  messages(): Promise<readonly Message[]>;
}

/** What the caller chooses about a request after the call's body has begun. */
export interface Manner {
  readonly stream: boolean;
  readonly retryConfig?: RetryConfig | undefined;
  /** In place of the call's own. */
  readonly model?: ModelLike | undefined;
  /** If set, it is given the messages, and the request fails instead of being sent. */
  readonly onRendered?: (messages: readonly Message[]) => void;
}

export class LazyResponse implements PendingResponse {
  readonly [Symbol.toStringTag] = "PendingResponse";
  /** Set by `@retry`. */
  retryConfig: RetryConfig | undefined;
  /** Set by a prompt, which is given its model. */
  model: ModelLike | undefined;
  readonly #send: (manner: Manner) => Promise<Response | StreamResponse>;
  #sent:
    { readonly stream: boolean; readonly result: Promise<Response | StreamResponse> } | undefined;

  constructor(send: (manner: Manner) => Promise<Response | StreamResponse>) {
    this.#send = send;
  }

  stream(): Promise<StreamResponse> {
    return this.sendAs(true) as Promise<StreamResponse>;
  }

  messages(): Promise<readonly Message[]> {
    return new Promise(
      (onRendered, reject) => void this.#send({ stream: false, onRendered }).catch(reject),
    );
  }

  sendAs(stream: boolean): Promise<Response | StreamResponse> {
    this.#sent ??= {
      stream,
      result: this.#send({ stream, retryConfig: this.retryConfig, model: this.model }),
    };
    if (this.#sent.stream === stream) return this.#sent.result;
    return Promise.reject(
      new UsageError(
        "This request was both awaited and streamed. Write `await method(…).stream()`, or call the method again.",
      ),
    );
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
    return this.sendAs(false) as Promise<Response>;
  }
}

brand({ LazyResponse });
