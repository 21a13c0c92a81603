import {
  AuthenticationError,
  BadRequestError,
  ConnectionError,
  RateLimitError,
  ServerError,
  TimeoutError,
} from "../errors";

const provider = "scripted";

/** The errors that providers give. Use one as a turn, or as a turn's `error` to break off its reply. */
export const faults = {
  /** Status 429. It is retried. */
  rateLimit: (): RateLimitError =>
    new RateLimitError("A scripted rate limit (429).", { provider, statusCode: 429 }),
  /** Status 500. It is retried. */
  server: (): ServerError =>
    new ServerError("A scripted server error (500).", { provider, statusCode: 500 }),
  /** A connection that fails or breaks. It is retried. */
  connection: (): ConnectionError =>
    new ConnectionError("A scripted connection failure.", { provider }),
  /** No answer in time. It is retried. */
  timeout: (): TimeoutError => new TimeoutError("A scripted timeout.", { provider }),
  /** Status 401. */
  authentication: (): AuthenticationError =>
    new AuthenticationError("A scripted refusal of the key (401).", { provider, statusCode: 401 }),
  /** Status 400. */
  badRequest: (): BadRequestError =>
    new BadRequestError("A scripted refusal of the request (400).", { provider, statusCode: 400 }),
};
