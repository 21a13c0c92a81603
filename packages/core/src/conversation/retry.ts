import {
  AbortError,
  APIError,
  checkOptions,
  ConnectionError,
  onAbort,
  type OptionRule,
  optionRules,
  RateLimitError,
  RetriesExhausted,
  ServerError,
  TimeoutError,
} from "../errors";
import type { Route } from "../providers/registry";
import { isRecord, withoutUndefined } from "../schema/json-schema";
import type { Reply } from "./accumulator";
import { WITH_SETTINGS } from "./keys";
import type { Model, ModelLike, ModelSettings } from "./model";
import type { Turn } from "./turn";

/** How failed requests are tried again, and on which other models. */
export interface RetryOptions {
  /** Further tries for each model. Defaults to 3. */
  maxRetries?: number;
  /** Defaults to 500. */
  initialDelayMs?: number;
  /** Defaults to 60,000. A provider that asks for a longer wait is not waited for. */
  maxDelayMs?: number;
  /** Defaults to 2. */
  backoffMultiplier?: number;
  /** The share by which a delay varies, from 0 to 1. Defaults to 0. */
  jitter?: number;
  /** Defaults to connection, rate-limit, server and timeout errors. Anything else is thrown at once. */
  retryOn?: readonly (abstract new (...args: never[]) => Error)[];
  /** Tried in order. An id has the first model's params; a `Model` keeps its own. */
  fallbackModels?: readonly ModelLike[];
}

/** Retry settings, with the defaults filled in. */
export type RetryConfig = Readonly<Required<RetryOptions>>;

const DEFAULTS: RetryConfig = {
  maxRetries: 3,
  initialDelayMs: 500,
  maxDelayMs: 60_000,
  backoffMultiplier: 2,
  jitter: 0,
  retryOn: [ConnectionError, RateLimitError, ServerError, TimeoutError],
  fallbackModels: [],
};

/** For a model with no retry settings. The vendors' own clients do about the same. */
const UNCONFIGURED: RetryConfig = { ...DEFAULTS, maxRetries: 2, jitter: 0.25 };

export const RETRY_RULES: Record<keyof RetryOptions, OptionRule> = {
  maxRetries: optionRules.number(0),
  initialDelayMs: optionRules.number(0),
  maxDelayMs: optionRules.number(0, 2 ** 30),
  backoffMultiplier: optionRules.number(1),
  jitter: optionRules.number(0, 1),
  retryOn: [
    "a list of error classes",
    (list) => Array.isArray(list) && list.every((Class) => typeof Class === "function"),
  ],
  fallbackModels: [
    "a list of models or model ids",
    (list) =>
      Array.isArray(list) && list.every((each) => typeof each === "string" || isRecord(each)),
  ],
};

export function toRetryConfig(options: RetryOptions): RetryConfig {
  checkOptions("retry()", options, RETRY_RULES);
  return { ...DEFAULTS, ...withoutUndefined(options) };
}

/** A try that failed, and was followed by another or was the last. */
export interface RetryFailure {
  readonly model: ModelSettings;
  readonly exception: Error;
}

/**
 * The one layer that repeats a turn's request. Each failure that is followed by another try is
 * added to the turn's. It also gives the model that answered, to go on with.
 */
export async function withRetries(
  turn: Pick<Turn, "conversation" | "retryFailures" | "live" | "restart">,
  first: Model,
  signal: AbortSignal | undefined,
  attempt: (model: ModelSettings, route: Route) => Promise<Reply>,
): Promise<[Reply, Model]> {
  const { environment } = turn.conversation;
  const chosen = first.retryConfig;
  const fallbacks = (chosen?.fallbackModels ?? []).map((each) =>
    typeof each === "string" ? first[WITH_SETTINGS]({ modelId: each, params: first.params }) : each,
  );
  const models = [first, ...fallbacks];

  for (const [position, model] of models.entries()) {
    const route = environment.routeFor(model.modelId);
    for (let retries = 0; ; retries++) {
      try {
        const reply = await attempt(model, route);
        if (position === 0) return [reply, first];
        const fallbackModels = models.toSpliced(position, 1);
        return [reply, first[WITH_SETTINGS](model, { ...chosen!, fallbackModels })];
      } catch (exception) {
        const config = chosen ?? {
          ...UNCONFIGURED,
          maxRetries: route.maxRetries ?? UNCONFIGURED.maxRetries,
        };
        if (!isTransient(exception, config)) throw exception;
        const delayMs = delayBefore(retries, exception, config);
        // By default, what a reader has been given is never taken back.
        if (!chosen && (delayMs === undefined || turn.live?.hasContent)) throw exception;
        const failure = { model, exception };
        turn.retryFailures.push(failure);
        if (delayMs === undefined && position === fallbacks.length)
          throw new RetriesExhausted(turn.retryFailures);
        turn.restart(failure);
        if (delayMs === undefined) break;
        const pauseMs = Math.min(delayMs, route.maxPauseMs ?? Infinity);
        if (pauseMs > 0) await sleep(pauseMs, signal);
      }
    }
  }
  throw new RetriesExhausted(turn.retryFailures);
}

function isTransient(error: unknown, { retryOn }: RetryConfig): error is Error {
  if (error instanceof AbortError) return false;
  const isListed = retryOn.some((Class) => error instanceof Class);
  if (retryOn !== DEFAULTS.retryOn || !(error instanceof APIError)) return isListed;
  // A model that is out of quota is not tried again, but its fallbacks are.
  return (
    isListed || error.shouldRetry === true || error.statusCode === 408 || error.statusCode === 409
  );
}

/** Undefined if this model is not to be tried again. */
function delayBefore(
  retries: number,
  error: Error,
  { maxRetries, initialDelayMs, maxDelayMs, backoffMultiplier, jitter }: RetryConfig,
): number | undefined {
  const { retryAfterMs, shouldRetry } =
    error instanceof APIError ? error : { retryAfterMs: null, shouldRetry: null };
  if (retries >= maxRetries || shouldRetry === false || (retryAfterMs ?? 0) > maxDelayMs)
    return undefined;
  return (
    retryAfterMs ??
    Math.min(initialDelayMs * backoffMultiplier ** retries, maxDelayMs) *
      (1 + jitter * (2 * Math.random() - 1))
  );
}

export function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      stopWaiting?.();
      resolve();
    }, ms);
    const stopWaiting = onAbort(signal, () => {
      clearTimeout(timer);
      reject(new AbortError(signal!));
    });
  });
}
