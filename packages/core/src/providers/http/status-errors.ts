import {
  APIError,
  AuthenticationError,
  BadRequestError,
  NotFoundError,
  PermissionError,
  RateLimitError,
  ServerError,
} from "../../errors";
import type { Endpoint, HttpReply } from "./endpoint";

const MAX_QUOTED_LENGTH = 500;

export interface Failure {
  readonly statusCode: number;
  /** The provider's own words. */
  readonly message: string;
  readonly code: string | undefined;
  readonly header: HttpReply["header"];
}

/** The typed error for a status, with the provider's message and a remedy. */
export function statusError(endpoint: Endpoint, modelId: string, failure: Failure): APIError {
  const { statusCode, code, header } = failure;
  const [ErrorClass, remedy] = classify(code === "model_not_found" ? 404 : statusCode, code);
  const quoted = endpoint
    .redact(failure.message)
    .slice(0, MAX_QUOTED_LENGTH)
    .replace(/[.\s]+$/, "");
  return new ErrorClass(
    `${endpoint.address} answered ${statusCode} for model "${modelId}": ${quoted}. ${remedy}`,
    {
      provider: endpoint.provider,
      statusCode,
      code: code && endpoint.redact(code),
      requestId: header("x-request-id"),
      retryAfterMs: retryAfterMs(header),
    },
  );
}

function retryAfterMs(header: HttpReply["header"]): number | undefined {
  const after = header("retry-after") ?? "";
  const readings = [
    Number(header("retry-after-ms")),
    Number(after || Number.NaN) * 1000,
    Date.parse(after) - Date.now(),
  ];
  const delay = readings.find(Number.isFinite);
  return delay === undefined ? undefined : Math.max(delay, 0);
}

function classify(status: number, code: string | undefined): [typeof APIError, string] {
  if (status >= 500) return [ServerError, "Try again later."];
  if (status < 400)
    return [APIError, "Redirects are not followed; set baseUrl to the final address."];
  switch (status) {
    case 400:
    case 409:
    case 422:
      return [BadRequestError, "Change the request as the message says."];
    case 401:
      return [
        AuthenticationError,
        "Check the API key. A provider with its own baseUrl needs its own apiKey.",
      ];
    case 403:
      return [PermissionError, "Check that the key may use this model."];
    case 404:
      return [NotFoundError, "Check the model's name and the baseUrl, which usually ends in /v1."];
    case 429:
      return [
        RateLimitError,
        code === "insufficient_quota" ? "Check the account's billing." : "Wait and try again.",
      ];
    default:
      return [APIError, "See the provider's documentation for this status."];
  }
}
