import { ResponseValidationError } from "../../errors";
import { isRecord } from "../../schema/json-schema";
import type { Endpoint, HttpReply } from "../http/endpoint";
import { statusError } from "../http/status-errors";
import type { WireCompletion } from "./wire";

/** The completion in a reply. Throws the typed error for anything else. */
export function readCompletion(
  endpoint: Endpoint,
  modelId: string,
  reply: HttpReply,
): WireCompletion {
  const body = parseBody(reply.text);
  const choice: unknown = Array.isArray(body?.choices) ? body.choices[0] : undefined;
  const {
    error: choiceError,
    finish_reason: finish,
    message,
  } = isRecord(choice) ? choice : ({} as Record<string, unknown>);
  // Relays report failures inside a 200, on the body or on the choice.
  const error = body?.error ?? choiceError;

  if (reply.status >= 300 || error || finish === "error") {
    // Mistral puts the fields at the top level, and some servers give only a string.
    const fields = isRecord(error) ? error : { ...body, ...(error ? { message: error } : {}) };
    throw statusError(endpoint, modelId, {
      statusCode: reply.status >= 300 ? reply.status : innerStatus(fields.code),
      message: typeof fields.message === "string" ? fields.message : summarize(reply.text),
      code: typeof fields.code === "string" ? fields.code : undefined,
      header: reply.header,
    });
  }
  if (!isMessage(message)) {
    throw new ResponseValidationError(
      `${endpoint.address} did not answer with a chat completion, but with: ` +
        `${endpoint.redact(summarize(reply.text)).slice(0, 200)}. Check the provider's baseUrl, which usually ends in /v1.`,
      { provider: endpoint.provider },
    );
  }
  return body as unknown as WireCompletion;
}

function parseBody(text: string): Record<string, unknown> | undefined {
  try {
    const json: unknown = JSON.parse(text);
    return isRecord(json) ? json : undefined;
  } catch {
    return undefined;
  }
}

function innerStatus(code: unknown): number {
  const status = Number(code);
  return status >= 400 && status <= 599 ? status : 502;
}

function summarize(text: string): string {
  if (/^\s*</.test(text)) return "an HTML page";
  return text.trim() || "an empty body";
}

function isMessage(message: unknown): boolean {
  if (!isRecord(message)) return false;
  const { content, tool_calls: calls } = message;
  return (
    (content == null || typeof content === "string" || Array.isArray(content)) &&
    (calls == null || (Array.isArray(calls) && calls.every(isRecord)))
  );
}
