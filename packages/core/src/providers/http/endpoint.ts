import { AbortError, ConnectionError, messageOf, UsageError } from "../../errors";
import type { ProviderOptions, ProviderRequest } from "../provider";
import type { Body } from "./body";
import { Exchange, type Reader } from "./exchange";
import { fetchTransport } from "./fetch-transport";
import { nodeTransport } from "./node-transport";
import type { Transport } from "./transport";

const DEFAULT_TIMEOUT_MS = 600_000;
// Reasoning models can think for minutes before their first event.
const DEFAULT_STALL_TIMEOUT_MS = 300_000;
// Local servers take keys such as "x", and hiding every "x" would garble messages.
const MIN_SECRET_LENGTH = 6;

/** One URL of a provider, with the credentials for it. They stay in private fields. */
export class Endpoint {
  /** The URL without its query, which may hold a secret. */
  readonly address: string;
  readonly #url: URL;
  readonly #headers: Record<string, string>;
  readonly #secrets: string[];
  readonly #transport: Transport;
  readonly #options: ProviderOptions;

  constructor(
    readonly provider: string,
    url: URL,
    authHeaders: Readonly<Record<string, string>>,
    protocolHeaders: Readonly<Record<string, string>> | undefined,
    options: ProviderOptions,
  ) {
    this.address = url.origin + url.pathname;
    this.#url = url;
    this.#options = options;
    this.#headers = { "content-type": "application/json", ...protocolHeaders };
    const hasNodeClient = typeof globalThis.process?.getBuiltinModule === "function";
    this.#transport =
      hasNodeClient && !options.fetch
        ? nodeTransport(url, options.ca)
        : fetchTransport(options.fetch ?? fetch);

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
    body: Body,
    request: Pick<ProviderRequest, "signal" | "timeoutMs" | "stream">,
    reader: Reader,
  ): Promise<void> {
    const { signal, stream } = request;
    if (signal?.aborted) return Promise.reject(new AbortError(signal));
    const { timeoutMs: wholeMs = DEFAULT_TIMEOUT_MS, stallTimeoutMs = DEFAULT_STALL_TIMEOUT_MS } =
      this.#options;
    return new Promise((resolve, reject) => {
      const exchange = new Exchange(this, reader, resolve, reject);
      const cancel = this.#transport({ url: this.#url, headers: this.#headers, body }, exchange);
      exchange.watch(
        cancel,
        signal,
        request.timeoutMs ?? (stream ? undefined : wholeMs),
        stream ? stallTimeoutMs : undefined,
      );
    });
  }

  connectionError(thrown: unknown): ConnectionError {
    // A custom fetch may hang its whole request on the error, so only these facts are kept.
    const { cause: inner = thrown } = Object(thrown) as Error;
    const { code } = Object(inner) as { code?: unknown };
    const reason = this.redact(messageOf(inner) || String(code));
    const remedy = /CERT|SIGNATURE/.test(String(code))
      ? "If the server has a private CA, give it as the provider's ca, or set NODE_EXTRA_CA_CERTS."
      : "Check the network and the provider's baseUrl.";
    return new ConnectionError(`The connection to ${this.address} failed: ${reason}. ${remedy}`, {
      provider: this.provider,
      cause: Object.assign(new Error(reason), { code }),
    });
  }
}
