import type { Body } from "./body";

export interface HttpRequest {
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Body;
}

export interface HttpReceiver {
  head(status: number, header: (name: string) => string | undefined): void;
  /** Given a promise back, the transport reads no more until it resolves. */
  data(bytes: Uint8Array): Promise<void> | undefined;
  end(): void;
  fail(error: unknown): void;
}

/**
 * Starts a POST and returns a function that cancels it. It never follows a redirect, which would
 * carry the key to wherever the server points.
 */
export type Transport = (request: HttpRequest, receiver: HttpReceiver) => () => void;
