import { isRecord } from "../../schema/json-schema";

/** Thrown by a decoder for an error that the provider reports. The connection gives it its class. */
export class ReportedFailure extends Error {
  constructor(readonly reported: unknown) {
    super("The provider reported an error.");
  }
}

export interface Failure {
  /** The status that the error stands for, where it came inside a 200. */
  readonly status: number;
  /** The provider's own words. */
  readonly message: string | undefined;
  readonly code: string | undefined;
  readonly requestId: string | undefined;
  readonly retryAfterMs: number | undefined;
  /** The error's own members, some of which only one server has. */
  readonly fields?: Readonly<Record<string, unknown>>;
}

const STATUS_BY_CODE: readonly [RegExp, number][] = [
  [/^(rate_limit|insufficient_quota)/, 429],
  [/^(authentication|invalid_api_key)/, 401],
  [/^permission/, 403],
  [/not_found/, 404],
  [/^(invalid_|context_length|billing|request_too_large|MISSING_THOUGHT_SIGNATURE)/, 400],
];

/** Reads the error bodies of all four protocols, and of relays that flatten them. */
export function readFailure(body: unknown): Failure {
  const outer = isRecord(body) ? body : {};
  const fields = isRecord(outer.error)
    ? outer.error
    : { ...outer, ...(outer.error ? { message: outer.error } : {}) };
  const details = (Array.isArray(fields.details) ? fields.details : []).filter(isRecord);
  const text = (...values: unknown[]): string | undefined =>
    values.find((value) => typeof value === "string");

  const code = text(
    ...details.map(({ reason }) => reason),
    fields.code,
    fields.status,
    fields.type,
  );
  const numbered = Number(fields.code);
  const delay = Number.parseFloat(text(...details.map(({ retryDelay }) => retryDelay)) ?? "");
  return {
    status:
      numbered >= 400 && numbered <= 599
        ? numbered
        : (STATUS_BY_CODE.find(([pattern]) => pattern.test(code ?? ""))?.[1] ?? 502),
    message: text(fields.message),
    code,
    requestId: text(outer.request_id),
    retryAfterMs: Number.isFinite(delay) ? delay * 1000 : undefined,
    fields,
  };
}
