import {
  APIError,
  AuthenticationError,
  BadRequestError,
  ContextLengthError,
  NotFoundError,
  PermissionError,
  RateLimitError,
  ServerError,
} from "../../errors";
import type { ProviderRequest } from "../provider";
import { readOverflow } from "../shared/context-length";
import type { Failure } from "../shared/failures";
import type { Endpoint } from "./endpoint";
import type { ReplyHead } from "./exchange";

const MAX_QUOTED_LENGTH = 500;
const SHORTEN = "Send less, or give the call maxInputTokens, so that old messages are left out.";

/** The typed error for a status, with the provider's message and a remedy. */
export function statusError(
  endpoint: Endpoint,
  request: ProviderRequest,
  failure: Failure & { message: string },
  { status, header }: ReplyHead,
): APIError {
  const { status: statusCode, code } = failure;
  const overflow = readOverflow(statusCode, failure.fields ?? {}, failure.message);
  const [ErrorClass, remedy] = overflow
    ? [ContextLengthError, SHORTEN]
    : classify(STATUS_OVERRIDES[code ?? ""] ?? statusCode, code);
  const secrets = endpoint.secretsOf(request);
  const requestId = header("x-request-id") ?? header("request-id") ?? failure.requestId;
  const quoted = secrets.redact(failure.message, MAX_QUOTED_LENGTH).replace(/[.\s]+$/, "");
  const advice = header("x-should-retry");
  const waitMs = retryAfterMs(header) ?? failure.retryAfterMs;
  const wait = waitMs ? ` It asks for a wait of ${Math.ceil(waitMs / 1000)} s.` : "";
  return new ErrorClass(
    `${endpoint.address} ${status === statusCode ? `answered ${status}` : "reported a failure"} for model "${request.modelId}": ${quoted}.${wait} ${remedy}`,
    {
      provider: endpoint.provider,
      statusCode,
      code: code && secrets.redact(code, MAX_QUOTED_LENGTH),
      requestId: requestId && secrets.redact(requestId, MAX_QUOTED_LENGTH),
      retryAfterMs: waitMs,
      shouldRetry: advice === undefined ? undefined : advice === "true",
      ...overflow,
    },
  );
}

// Some vendors send these codes with status 400, where another status would give the right error class.
const STATUS_OVERRIDES: Partial<Record<string, number>> = Object.assign(
  Object.create(null) as object,
  { model_not_found: 404, API_KEY_INVALID: 401 },
);

function retryAfterMs(header: ReplyHead["header"]): number | undefined {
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
      return [
        NotFoundError,
        "Check the model's name and the baseUrl: it ends in /v1 for OpenAI's protocols, and not for Anthropic or Google.",
      ];
    case 429:
      return [
        RateLimitError,
        code === "insufficient_quota" ? "Check the account's billing." : "Wait and try again.",
      ];
    default:
      return [APIError, "See the provider's documentation for this status."];
  }
}
