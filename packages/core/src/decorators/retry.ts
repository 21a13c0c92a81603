import { LazyResponse, type PendingResponse } from "../calls/lazy-response";
import { UsageError } from "../errors";
import { type RetryConfig, type RetryOptions, toRetryConfig } from "../models/retry";
import type { AnyFunction } from "../tools/function-tool";

import { type DecoratorArguments, isDecoratorCall, methodTarget } from "./method-target";
import { type CallFunction, type CallMethod, standIn, withStream } from "./prompt-method";

/** Above `@call` or `@prompt`, sets how its requests, and those of its responses, are retried. */
export function retry<Self>(
  options?: RetryOptions,
): (...target: DecoratorArguments<Self, CallMethod>) => void;
/** Above `@call` or `@prompt`, retries with the default settings. */
export function retry<Self>(method: CallMethod, context: ClassMethodDecoratorContext<Self>): void;
/** Above `@call` or `@prompt`, retries with the default settings. */
export function retry(
  target: object,
  key: string | symbol,
  descriptor: { value?: CallMethod },
): void;
/** Sets how the requests of a function from `llm.call` or `llm.prompt` are retried. */
export function retry<Args extends unknown[]>(
  fn: (...args: Args) => PendingResponse,
  options?: RetryOptions,
): CallFunction<Args>;
export function retry(...given: unknown[]): unknown {
  if (isDecoratorCall(given)) return decorate(given, toRetryConfig({}));
  const [first = {}, second = {}] = given as [object?, RetryOptions?];
  if (typeof first === "function")
    return withStream(retrying(first as AnyFunction, toRetryConfig(second)));
  const config = toRetryConfig(first);
  return (...target: unknown[]) => decorate(target, config);
}

function decorate(decoratorArguments: unknown[], config: RetryConfig): unknown {
  const target = methodTarget("@retry", decoratorArguments);
  return target.replaceWith(standIn(target.method, retrying(target.method, config)));
}

function retrying(
  fn: AnyFunction,
  config: RetryConfig,
): (this: unknown, ...args: never[]) => PendingResponse {
  return function (...args): PendingResponse {
    const request = fn.apply(this, args);
    if (!(request instanceof LazyResponse)) {
      throw new UsageError(
        `retry is on ${fn.name || "a function"}, which did not return a call's request. Put @retry directly above @call or @prompt.`,
      );
    }
    request.retryConfig = config;
    return request;
  };
}
