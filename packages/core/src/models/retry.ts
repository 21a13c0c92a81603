import {
  AbortError,
  APIError,
  ConnectionError,
  onAbort,
  RateLimitError,
  refuseUnknownOptions,
  ServerError,
  TimeoutError,
  UsageError,
} from "../errors";
import type { ModelRef, RetryFailure, Sink } from "../responses/conversation";
import { RetriesExhausted } from "../responses/errors";
import { withoutUndefined } from "../schema/json-schema";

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
  fallbackModels?: readonly (ModelRef | string)[];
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

export const RETRY_OPTIONS = Object.keys(DEFAULTS);

const RANGES = {
  maxRetries: [0, Infinity],
  initialDelayMs: [0, Infinity],
  maxDelayMs: [0, 2 ** 30],
  backoffMultiplier: [1, Infinity],
  jitter: [0, 1],
} as const;

export function toRetryConfig(options: RetryOptions): RetryConfig {
  refuseUnknownOptions("retry()", options, RETRY_OPTIONS);
  const config = {
    ...DEFAULTS,
    ...withoutUndefined(options),
  };
  for (const [name, [least, most]] of Object.entries(RANGES)) {
    const value = config[name as keyof typeof RANGES];
    if (!(value >= least && value <= most))
      throw new UsageError(`retry() has ${name} ${value}. Give a number from ${least} to ${most}.`);
  }
  return config;
}

export interface Attempts<Result> {
  readonly model: ModelRef;
  /** The provider's own setting, for a model with no retry configuration. */
  readonly defaultRetries: () => number | undefined;
  /** A scripted model has no server to give time to. */
  readonly skipsWaits: (model: ModelRef) => boolean;
  readonly signal: AbortSignal | undefined;
  readonly sink: Sink | undefined;
  /** Gains each failure that is followed by another try. */
  readonly failures: RetryFailure[];
  readonly attempt: (model: ModelRef) => Promise<Result>;
}

/** The one layer that repeats a model request. It returns the model that answered, to go on with. */
export async function withRetries<Result>({
  model: first,
  defaultRetries,
  skipsWaits,
  signal,
  sink,
  failures,
  attempt,
}: Attempts<Result>): Promise<[Result, ModelRef]> {
  const chosen = first.retryConfig as RetryConfig | undefined;
  const fallbacks = chosen?.fallbackModels ?? [];
  const models = [
    first,
    ...fallbacks.map((each) =>
      typeof each === "string" ? { modelId: each, params: first.params } : each,
    ),
  ];

  for (const model of models) {
    for (let retries = 0; ; retries++) {
      try {
        const result = await attempt(model);
        if (model === first) return [result, first];
        const fallbackModels = models.filter((other) => other !== model);
        const { modelId, params } = model;
        return [result, { modelId, params, retryConfig: { ...chosen, fallbackModels } }];
      } catch (exception) {
        const config = chosen ?? { ...DEFAULTS, maxRetries: defaultRetries() ?? 2, jitter: 0.25 };
        if (!isTransient(exception, config)) throw exception;
        const delayMs = delayBefore(retries, exception, config);
        // By default, what a reader has been given is never taken back.
        if (!chosen && (delayMs === undefined || sink?.hasContent)) throw exception;
        const failure = { model, exception };
        failures.push(failure);
        if (delayMs === undefined && model === models.at(-1)) throw new RetriesExhausted(failures);
        sink?.restart(failure);
        if (delayMs === undefined) break;
        if (!skipsWaits(model)) await sleep(delayMs, signal);
      }
    }
  }
  throw new RetriesExhausted(failures);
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
