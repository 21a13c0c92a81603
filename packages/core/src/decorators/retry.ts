import { type CallFunction, callFunction, fromRecipe, recipes } from "../calls/callables";
import { LazyResponse, type PendingResponse } from "../calls/lazy-response";
import { UsageError } from "../errors";
import { type RetryConfig, type RetryOptions, toRetryConfig } from "../models/retry";
import type { AnyFunction } from "../tools/function-tool";

import { type DecoratorArguments, isDecoratorCall, methodTarget } from "./method-target";
import { type CallMethod, standIn } from "./prompt-method";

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
/** The same call or prompt, with these settings for retrying its requests. */
export function retry<Fn extends CallFunction<never>>(fn: Fn, options?: RetryOptions): Fn;
/** Sets how the requests are retried of a function that returns a call's request. */
export function retry<Args extends unknown[], Answer>(
  fn: (...args: Args) => PendingResponse<Answer>,
  options?: RetryOptions,
): CallFunction<Args, Answer>;
export function retry(...given: unknown[]): unknown {
  if (isDecoratorCall(given)) return decorate(given, toRetryConfig({}));
  const [first = {}, second = {}] = given as [object?, RetryOptions?];
  if (typeof first === "function") {
    const [recipe, retryConfig] = [recipes.get(first), toRetryConfig(second)];
    return recipe && "stream" in first
      ? fromRecipe({ ...recipe, retryConfig })
      : callFunction(retrying(first as AnyFunction, retryConfig));
  }
  const config = toRetryConfig(first);
  return (...target: unknown[]) => decorate(target, config);
}

function decorate(decoratorArguments: unknown[], config: RetryConfig): unknown {
  const target = methodTarget("@retry", decoratorArguments);
  const wrapper = standIn(target.method, retrying(target.method, config));
  const recipe = recipes.get(target.method);
  if (recipe) recipes.set(wrapper, { ...recipe, retryConfig: config });
  return target.replaceWith(wrapper);
}

function retrying(
  fn: AnyFunction,
  config: RetryConfig,
): (this: unknown, ...args: never[]) => LazyResponse {
  return function (...args): LazyResponse {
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
