// Which of Nest's exceptions the model is told of.
import { STATUS_CODES } from "node:http";
import { type CanActivate, ForbiddenException, HttpException } from "@nestjs/common";
import { isRecord } from "toolscope/integration";

/** These name a guard's class, which the application never chose to tell. */
const ownRefusals = new WeakSet<HttpException>();

/** The exception for a guard that has answered `false`. */
export function refusalBy(guard: CanActivate): ForbiddenException {
  const refusal = new ForbiddenException(`${guard.constructor.name} refused the call.`);
  ownRefusals.add(refusal);
  return refusal;
}

/** For a 4xx `HttpException`, the message that an HTTP client would get, or else the whole body. */
export function messageForModel(thrown: unknown): string | undefined {
  if (!(thrown instanceof HttpException) || ownRefusals.has(thrown)) return undefined;
  const status = thrown.getStatus();
  if (!(status >= 400 && status < 500)) return undefined;
  let body: unknown;
  try {
    // As it would be sent: of an Error that is given as the body, a client gets no message.
    body = JSON.parse(JSON.stringify(thrown.getResponse()));
  } catch {
    return undefined;
  }
  const message = isRecord(body) ? (body.message ?? body) : body;
  return [message].flat().map(textOf).filter(Boolean).join("\n") || STATUS_CODES[status];
}

function textOf(message: unknown): string {
  if (typeof message === "string") return message;
  const json = JSON.stringify(message ?? {});
  return json === "{}" ? "" : json;
}
