import {
  AbortError,
  ConnectionError,
  messageOf,
  onAbort,
  ResponseValidationError,
  TimeoutError,
  UsageError,
} from "../../errors";
import type { ProviderOptions, ProviderRequest } from "../provider";
import { fetchTransport } from "./fetch-transport";
import { nodeTransport } from "./node-transport";
import type { Transport } from "./transport";

const DEFAULT_TIMEOUT_MS = 600_000;
const MAX_REPLY_BYTES = 64 * 1024 * 1024;
// Local servers take keys such as "x", and hiding every "x" would garble messages.
const MIN_SECRET_LENGTH = 6;

export interface HttpReply {
  readonly status: number;
  readonly header: (name: string) => string | undefined;
  readonly text: string;
}

/** One URL of a provider, with the credentials for it. They stay in private fields. */
export class Endpoint {
  /** The URL without its query, which may hold a secret. */
  readonly address: string;
  readonly #url: URL;
  readonly #headers: Record<string, string> = { "content-type": "application/json" };
  readonly #secrets: string[];
  readonly #transport: Transport;
  readonly #timeoutMs: number;

  constructor(
    readonly provider: string,
    url: URL,
    authHeaders: Readonly<Record<string, string>>,
    options: ProviderOptions,
  ) {
    this.address = url.origin + url.pathname;
    this.#url = url;
    this.#timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    const hasNodeClient = typeof globalThis.process?.getBuiltinModule === "function";
    this.#transport =
      hasNodeClient && !options.fetch ? nodeTransport : fetchTransport(options.fetch ?? fetch);

    const headers = Object.entries({ ...authHeaders, ...options.headers });
    for (const [name, value] of headers) {
      // HTTP clients quote a bad value in their own error.
      if (typeof value !== "string" || !/^[\t\x20-\x7e]*$/.test(value)) {
        throw new UsageError(
          `Provider "${provider}" cannot send its "${name}" header: the value is missing, or has a ` +
            "line break or a non-ASCII character. Copy the key or value again.",
        );
      }
      this.#headers[name.toLowerCase()] = value;
    }
    this.#secrets = [
      ...headers.map(([, value]) => value.replace(/^Bearer /, "")),
      ...url.searchParams.values(),
      url.password,
    ].filter((secret) => secret.length >= MIN_SECRET_LENGTH);
  }

  /** Hides this endpoint's credentials in text that a server or an HTTP client wrote. */
  redact(text: string): string {
    return this.#secrets.reduce((safe, secret) => safe.replaceAll(secret, "[redacted]"), text);
  }

  post(
    body: string,
    { signal, timeoutMs = this.#timeoutMs }: Pick<ProviderRequest, "signal" | "timeoutMs">,
  ): Promise<HttpReply> {
    if (signal?.aborted) return Promise.reject(new AbortError(signal));
    const { provider, address } = this;
    return new Promise((resolve, reject) => {
      let head: Omit<HttpReply, "text">;
      const pieces: Uint8Array[] = [];
      let size = 0;

      const stop = (error: Error): void => {
        clearTimeout(timer);
        stopWaiting?.();
        reject(error);
        cancel();
      };
      const cancel = this.#transport(
        { url: this.#url, headers: this.#headers, body },
        {
          head: (status, header) => (head = { status, header }),
          data: (bytes) => {
            size += bytes.length;
            if (size <= MAX_REPLY_BYTES) pieces.push(bytes);
            else {
              const message = `${address} sent more than ${MAX_REPLY_BYTES} bytes. Check the provider's baseUrl.`;
              stop(new ResponseValidationError(message, { provider }));
            }
          },
          end: () => {
            clearTimeout(timer);
            stopWaiting?.();
            resolve({ ...head, text: UTF8.decode(Buffer.concat(pieces)) });
          },
          fail: (cause) => stop(this.#connectionError(cause)),
        },
      );
      const timer = setTimeout(() => {
        const message = `${address} did not answer within ${timeoutMs} ms. Try again, or raise timeoutMs.`;
        stop(new TimeoutError(message, { provider }));
      }, timeoutMs);
      const stopWaiting = onAbort(signal, () => stop(new AbortError(signal!)));
    });
  }

  #connectionError(thrown: unknown): ConnectionError {
    // A custom fetch may hang its whole request on the error, so only these facts are kept.
    const { cause: inner = thrown } = Object(thrown) as Error;
    const { code } = Object(inner) as { code?: unknown };
    const reason = this.redact(messageOf(inner) || String(code));
    return new ConnectionError(
      `The connection to ${this.address} failed: ${reason}. Check the network and the provider's baseUrl.`,
      { provider: this.provider, cause: Object.assign(new Error(reason), { code }) },
    );
  }
}

const UTF8 = new TextDecoder();
