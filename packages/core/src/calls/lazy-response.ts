import type { Response } from "../responses/response";

/** A promise of a `Response` whose request is sent when it is first awaited. */
export type PendingResponse = Promise<Response>;

export class LazyResponse implements PendingResponse {
  readonly [Symbol.toStringTag] = "PendingResponse";
  readonly #send: () => Promise<Response>;
  #sent: Promise<Response> | undefined;

  constructor(send: () => Promise<Response>) {
    this.#send = send;
  }

  // oxlint-disable-next-line unicorn/no-thenable -- Being awaited is what starts the request.
  then<Fulfilled = Response, Rejected = never>(
    onFulfilled?: ((response: Response) => Fulfilled | PromiseLike<Fulfilled>) | null,
    onRejected?: ((reason: unknown) => Rejected | PromiseLike<Rejected>) | null,
  ): Promise<Fulfilled | Rejected> {
    return (this.#sent ??= this.#send()).then(onFulfilled, onRejected);
  }

  catch<Rejected = never>(
    onRejected?: ((reason: unknown) => Rejected | PromiseLike<Rejected>) | null,
  ): Promise<Response | Rejected> {
    return this.then(undefined, onRejected);
  }

  finally(onFinally?: (() => void) | null): Promise<Response> {
    return this.then().finally(onFinally);
  }
}
