import {
  AbortError,
  ResponseValidationError,
  safeAddress,
  Secrets,
  UsageError,
} from "../../errors";
import type { ProviderOptions, ProviderRequest } from "../provider";
import type { ReplyReader } from "../shared/reply-reader";
import type { Body } from "./body";
import { Exchange, type Transport } from "./exchange";
import { fetchTransport } from "./fetch-transport";
import { nodeTransport } from "./node-transport";

/** One URL of a provider, with the credentials for it. They stay in private fields. */
export class Endpoint {
  readonly #url: URL;
  readonly #headers: Record<string, string>;
  /** The part of the URL that the app gave, and so the part that may hold a key. */
  readonly #baseUrl: string;
  readonly #transport: Transport;
  readonly #options: ProviderOptions;

  constructor(
    readonly provider: string,
    url: URL,
    baseUrl: string,
    authHeaders: Readonly<Record<string, string>>,
    protocolHeaders: Readonly<Record<string, string>> | undefined,
    options: ProviderOptions,
  ) {
    this.#baseUrl = baseUrl;
    this.#url = url;
    this.#options = options;
    this.#headers = { "content-type": "application/json", ...protocolHeaders };
    const hasNodeClient = typeof globalThis.process?.getBuiltinModule === "function";
    this.#transport =
      hasNodeClient && !options.fetch
        ? nodeTransport(url, options.ca)
        : fetchTransport(url, options.fetch ?? fetch);

    const headers = Object.entries({ ...authHeaders, ...options.headers });
    for (const [name, value] of headers) {
      // HTTP clients quote a bad value in their own error.
      if (typeof value !== "string" || !/^[\t\x20-\x7e]*$/.test(value)) {
        throw new UsageError(
          `Provider "${provider}" cannot send its "${name}" header: the value is missing, or has a ` +
            "line break or a non-ASCII character. Copy the key or value again.",
        );
      }
      const key = name.toLowerCase();
      // It is a list, to which the app's betas are added.
      const ours = key === "anthropic-beta" && this.#headers[key];
      this.#headers[key] = ours ? `${ours},${value}` : value;
    }
  }

  /** The URL as an error may show it. */
  get address(): string {
    return safeAddress(this.#url, this.#baseUrl);
  }

  /** The credentials that a request carries, to hide in text that a server or an HTTP client wrote. */
  secretsOf({ params }: ProviderRequest): Secrets {
    const env = globalThis.process?.env ?? {};
    return new Secrets({
      urls: [this.#baseUrl, env.HTTPS_PROXY, env.https_proxy, env.HTTP_PROXY, env.http_proxy],
      named: Object.entries(this.#headers),
      bodies: [this.#options.extraBody, params.extraBody],
    });
  }

  post(body: Body, request: ProviderRequest, reader: ReplyReader): Promise<void> {
    if (request.signal?.aborted) return Promise.reject(new AbortError(request.signal));
    return new Promise((resolve, reject) => {
      const exchange = new Exchange(this, request, reader, resolve, reject);
      exchange.watch(this.#transport(this.#headers, body, exchange), this.#options);
    });
  }

  /** The error for a reply that is past a limit, such as "100 events". */
  tooMuch(limit: string): ResponseValidationError {
    const message = `${this.address} sent more than ${limit}. Check the provider's baseUrl.`;
    return new ResponseValidationError(message, { provider: this.provider });
  }
}
