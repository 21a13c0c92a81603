import { AbortError, ConnectionError, onAbort, TimeoutError, UsageError } from "../../errors";
import type { ProviderOptions, ProviderRequest } from "../provider";
import type { ReplyReader } from "../shared/reply-reader";
import type { Body } from "./body";
import type { Endpoint } from "./endpoint";

const DEFAULT_TIMEOUT_MS = 600_000;
// Reasoning models can think for minutes before their first event.
const DEFAULT_STALL_TIMEOUT_MS = 300_000;
const MAX_REPLY_BYTES = 64 * 1024 * 1024;

export interface ReplyHead {
  readonly status: number;
  readonly header: (name: string) => string | undefined;
}

/**
 * Starts a POST and returns a function that cancels it. It never follows a redirect, which would
 * carry the key to wherever the server points.
 */
export type Transport = (
  headers: Record<string, string>,
  body: Body,
  exchange: Exchange,
) => () => void;

/** One request in flight: it passes the reply to a reader, within the limits of size and time. */
export class Exchange {
  #isOver = false;
  #isUnread = false;
  #size = 0;
  #cancel: (() => void) | undefined;
  #stopWaiting: (() => void) | undefined;
  #deadline: NodeJS.Timeout | undefined;
  #stall: NodeJS.Timeout | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly request: ProviderRequest,
    private readonly reader: ReplyReader,
    private readonly resolve: () => void,
    private readonly reject: (error: unknown) => void,
  ) {}

  watch(cancel: () => void, options: ProviderOptions): void {
    const { timeoutMs: wholeMs = DEFAULT_TIMEOUT_MS, stallTimeoutMs = DEFAULT_STALL_TIMEOUT_MS } =
      options;
    const { signal, stream } = this.request;
    const timeoutMs = this.request.timeoutMs ?? (stream ? undefined : wholeMs);
    this.#cancel = cancel;
    if (timeoutMs !== undefined)
      this.#deadline = setTimeout(
        () => this.#late(`did not answer within ${timeoutMs} ms. Try again, or raise timeoutMs.`),
        timeoutMs,
      );
    if (stream) this.#stall = setTimeout(() => this.#stalled(stallTimeoutMs), stallTimeoutMs);
    if (signal) this.#stopWaiting = onAbort(signal, () => this.#stop(new AbortError(signal)));
  }

  head(head: ReplyHead): void {
    this.#attempt(() => this.reader.head(head));
  }

  /** Given a promise back, the transport reads no more until it resolves. */
  data(bytes: Uint8Array): Promise<void> | undefined {
    return this.#attempt(() => this.#read(bytes));
  }

  end(): void {
    this.#attempt(() => {
      this.reader.end();
      this.#close();
      this.resolve();
    });
  }

  fail(thrown: unknown): void {
    if (this.#isOver) return;
    const { address, provider } = this.endpoint;
    const cause = this.endpoint.secretsOf(this.request).causeFrom(thrown);
    const remedy = /CERT|SIGNATURE/.test(cause.code ?? "")
      ? "If the server has a private CA, give it as the provider's ca, or set NODE_EXTRA_CA_CERTS."
      : "Check the network and the provider's baseUrl.";
    const message = `The connection to ${address} failed: ${cause.message}. ${remedy}`;
    this.#stop(new ConnectionError(message, { provider, cause }));
  }

  #read(bytes: Uint8Array): Promise<void> | undefined {
    if ((this.#size += bytes.length) > MAX_REPLY_BYTES)
      throw this.endpoint.tooMuch(`${MAX_REPLY_BYTES} bytes`);
    this.#stall?.refresh();
    const behind = this.reader.data(bytes);
    if (!behind) return undefined;
    // A stream that nobody reads does not keep the process alive.
    this.#isUnread = true;
    this.#stall?.unref();
    return behind.then(() => {
      this.#isUnread = false;
      if (!this.#isOver) this.#stall?.ref().refresh();
    });
  }

  #attempt<Result>(step: () => Result): Result | undefined {
    try {
      return this.#isOver ? undefined : step();
    } catch (error) {
      this.#stop(error);
      return undefined;
    }
  }

  #stalled(ms: number): void {
    if (this.#isUnread)
      this.#stop(
        new UsageError(
          `A stream was left unread for ${ms} ms, and was closed. Read it, or call finish() or abort().`,
        ),
      );
    else this.#late(`was silent for ${ms} ms. Try again, or raise the provider's stallTimeoutMs.`);
  }

  #late(what: string): void {
    const { address, provider } = this.endpoint;
    this.#stop(new TimeoutError(`${address} ${what}`, { provider }));
  }

  #stop(error: unknown): void {
    if (this.#isOver) return;
    this.#close();
    this.reject(error);
    this.#cancel?.();
  }

  #close(): void {
    this.#isOver = true;
    clearTimeout(this.#deadline);
    clearTimeout(this.#stall);
    this.#stopWaiting?.();
  }
}
