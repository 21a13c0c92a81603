import { MissingAPIKeyError, UsageError } from "../../errors";
import type { Body } from "../http/body";
import { Endpoint } from "../http/endpoint";
import { hasBrokenLogin } from "../http/login";
import type { Preset } from "../presets";
import type { ProviderOptions, ProviderRequest } from "../provider";
import { refuseRivalCalls } from "./choices";
import type { Decoder } from "./decoder";
import { ReplyReader } from "./reply-reader";

interface Exchange {
  /** After the base URL. It may have a query. */
  readonly path: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body: Body;
  readonly decoder: Decoder;
}

/** A provider's address and key, as its options and the environment give them. */
export class Connection {
  readonly #options: ProviderOptions;
  readonly #endpoints = new Map<string, Endpoint>();
  #environment = "";

  constructor(
    readonly providerId: string,
    readonly preset: Preset,
    options: ProviderOptions,
  ) {
    this.#options = options;
  }

  get supportsStrict(): boolean {
    return this.#options.supportsStrict ?? this.preset.supportsStrict ?? true;
  }

  /** The extra body fields of the provider, then of the request. */
  extras(request: ProviderRequest): (object | undefined)[] {
    const extras = [this.#options.extraBody, request.params.extraBody];
    refuseRivalCalls(request, extras);
    return extras;
  }

  exchange(request: ProviderRequest, { path, headers, body, decoder }: Exchange): Promise<void> {
    const endpoint = this.#endpoint(path, headers);
    return endpoint.post(body, request, new ReplyReader(endpoint, request, decoder));
  }

  /** Follows the environment, which apps often load or change after their first import. */
  #endpoint(path: string, headers: Exchange["headers"]): Endpoint {
    const { keyVariables, urlVariable, urlSuffix = "", baseUrl } = this.preset;
    const read = (name: string | undefined): string | undefined =>
      (name && globalThis.process?.env[name]?.trim()) || undefined;
    const isSelfContained = this.#options.baseUrl && this.#options.apiKey;
    const [envUrl, envKey] = isSelfContained
      ? []
      : [read(urlVariable), keyVariables.map(read).find(Boolean)];
    const environment = `${envUrl}\n${envKey}`;
    if (environment !== this.#environment || this.#endpoints.size > 100) this.#endpoints.clear();
    this.#environment = environment;

    const key = headers ? path + JSON.stringify(headers) : path;
    let endpoint = this.#endpoints.get(key);
    if (!endpoint) {
      const defaultBase = envUrl
        ? envUrl.replace(/\/+$/, "").replace(urlSuffix, "") + urlSuffix
        : baseUrl;
      const base = this.#options.baseUrl || defaultBase;
      const url = this.#url(base, path);
      endpoint = new Endpoint(
        this.providerId,
        url,
        base!.trim(),
        this.#authHeader(url, defaultBase, envKey),
        headers,
        this.#options,
      );
      this.#endpoints.set(key, endpoint);
    }
    return endpoint;
  }

  #url(base: string | undefined, path: string): URL {
    const { urlVariable, baseUrl = "https://example.openai.azure.com" } = this.preset;
    if (base === undefined || !/^\s*https?:\/\//i.test(base) || !URL.canParse(base)) {
      const where = urlVariable ? `baseUrl or ${urlVariable}` : "baseUrl";
      throw new UsageError(
        `The base URL of provider "${this.providerId}" is not an http or https URL. Set ${where} to an address such as ${baseUrl}.`,
      );
    }
    const url = new URL(base);
    if (hasBrokenLogin(url))
      throw new UsageError(
        `The base URL of provider "${this.providerId}" has a user or password that cannot be read. Write each with encodeURIComponent.`,
      );
    const [pathname, query] = path.split("?");
    url.pathname = url.pathname.replace(/\/+$/, "") + pathname;
    if (query) url.search += `${url.search ? "&" : ""}${query}`;
    return url;
  }

  #authHeader(
    url: URL,
    defaultBase: string | undefined,
    envKey: string | undefined,
  ): Record<string, string> {
    const { keyHeader, keyVariables, keyIsOptional, baseUrl: vendorUrl } = this.preset;
    const options = this.#options;
    const isAt = (base: string | undefined): boolean =>
      base !== undefined && URL.canParse(base) && new URL(base).origin === url.origin;
    // The key in the environment is meant for the host that the environment names.
    const apiKey = options.apiKey?.trim() || (isAt(defaultBase) ? envKey : undefined);
    if (apiKey) return keyHeader ? { [keyHeader]: apiKey } : { authorization: `Bearer ${apiKey}` };
    if (keyIsOptional || (options.baseUrl && !("apiKey" in options) && !isAt(vendorUrl))) return {};
    throw new MissingAPIKeyError(this.providerId, isAt(defaultBase) ? keyVariables[0]! : null);
  }
}
