import { LLMError } from "./base";

/** What a `ProviderError` is made from. */
export interface ProviderErrorOptions extends ErrorOptions {
  provider: string;
}

/** A request to a provider failed. */
export class ProviderError extends LLMError {
  override name = "ProviderError";
  /** The id of the provider, such as `openai`. */
  readonly provider: string;

  constructor(message: string, options: ProviderErrorOptions) {
    super(message, options);
    this.provider = options.provider;
  }

  /** Mirascope's name for `cause`. */
  get originalException(): unknown {
    return this.cause;
  }
}

/** What an `APIError` is made from. */
export interface APIErrorOptions extends ProviderErrorOptions {
  statusCode: number;
  code?: string | undefined;
  requestId?: string | undefined;
  retryAfterMs?: number | undefined;
  shouldRetry?: boolean | undefined;
}

/** The provider answered with an error. */
export class APIError extends ProviderError {
  override name = "APIError";
  readonly statusCode: number;
  /** The provider's own error code, such as `insufficient_quota`. */
  readonly code: string | null;
  /** The id that the provider's support asks for. */
  readonly requestId: string | null;
  /** How long the provider asks to be left alone, if it says. */
  readonly retryAfterMs: number | null;
  /** Whether the provider says that another try could succeed, if it says. */
  readonly shouldRetry: boolean | null;

  constructor(message: string, options: APIErrorOptions) {
    super(message, options);
    this.statusCode = options.statusCode;
    this.code = options.code ?? null;
    this.requestId = options.requestId ?? null;
    this.retryAfterMs = options.retryAfterMs ?? null;
    // A billing failure comes as a 429, but waiting does not cure it.
    this.shouldRetry =
      options.shouldRetry ?? (options.code === "insufficient_quota" ? false : null);
  }
}

/** Status 401: the key was refused. */
export class AuthenticationError extends APIError {
  override name = "AuthenticationError";
}

/** Status 403: the key may not do this. */
export class PermissionError extends APIError {
  override name = "PermissionError";
}

/** Status 400, 409 or 422: the request was refused. */
export class BadRequestError extends APIError {
  override name = "BadRequestError";
}

/** What a `ContextLengthError` is made from. */
export interface ContextLengthErrorOptions extends APIErrorOptions {
  limitTokens?: number | undefined;
  inputTokens?: number | undefined;
}

/** The request is too long for the model, or cannot be shortened to `maxInputTokens`. */
export class ContextLengthError extends BadRequestError {
  override name = "ContextLengthError";
  /** How many tokens would be accepted, if that is known. */
  readonly limitTokens: number | null;
  /** How many tokens the request has, if that is known. */
  readonly inputTokens: number | null;

  constructor(message: string, options: ContextLengthErrorOptions) {
    super(message, options);
    this.limitTokens = options.limitTokens ?? null;
    this.inputTokens = options.inputTokens ?? null;
  }
}

/** Status 404: no such model or path. */
export class NotFoundError extends APIError {
  override name = "NotFoundError";
}

/** Status 429: too many requests, or no quota left. */
export class RateLimitError extends APIError {
  override name = "RateLimitError";
}

/** Status 500 or above. */
export class ServerError extends APIError {
  override name = "ServerError";
}

/** The provider could not be reached, or the connection broke. */
export class ConnectionError extends ProviderError {
  override name = "ConnectionError";
}

/** The provider did not answer in time. */
export class TimeoutError extends ProviderError {
  override name = "TimeoutError";
}

/** The provider's reply does not follow its protocol. */
export class ResponseValidationError extends ProviderError {
  override name = "ResponseValidationError";
}

/** The provider cannot do what was asked. Thrown before any request. */
export class FeatureNotSupportedError extends LLMError {
  override name = "FeatureNotSupportedError";

  constructor(
    message: string,
    readonly feature: string,
    readonly providerId: string,
    readonly modelId: string,
  ) {
    super(message);
  }
}

/** No provider serves this model id. */
export class NoRegisteredProviderError extends LLMError {
  override name = "NoRegisteredProviderError";

  constructor(
    readonly modelId: string,
    scopes: readonly string[],
  ) {
    const scope = JSON.stringify(modelId.slice(0, modelId.indexOf("/") + 1));
    super(
      `No provider is registered for model "${modelId}". Use an id that starts with ` +
        `${scopes.join(", ")}, or register a compatible server: ` +
        `llm.registerProvider("openai:completions", { scope: ${scope}, baseUrl, apiKey }).`,
    );
  }
}

/** The provider needs a key, and none was given. */
export class MissingAPIKeyError extends LLMError {
  override name = "MissingAPIKeyError";

  /** @param envVar The variable that would supply the key, or null where none is read. */
  constructor(
    readonly providerId: string,
    readonly envVar: string | null,
  ) {
    super(
      envVar === null
        ? `Provider "${providerId}" was registered with an empty apiKey. Give llm.registerProvider ` +
            `the key of that server, or leave apiKey out if it needs none.`
        : `Provider "${providerId}" has no API key. Set ${envVar}, or call ` +
            `llm.registerProvider("${providerId}", { apiKey }).`,
    );
  }
}
