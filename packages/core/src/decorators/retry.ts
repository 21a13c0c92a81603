import { type CallFunction, callFunction, fromRecipe, SOURCE, sourceOf } from "../calls/callables";
import { LazyResponse, type PendingResponse } from "../calls/lazy-response";
import { declareRecipe, recipeOn } from "../calls/recipe";
import { type RetryConfig, type RetryOptions, toRetryConfig } from "../conversation/retry";
import { UsageError } from "../errors";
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
    const [source, retryConfig] = [sourceOf(first), toRetryConfig(second)];
    // A method or a wrapper has more around it than its recipe tells.
    return source && !source.self && Object.hasOwn(first, SOURCE)
      ? fromRecipe({ ...source.recipe, retryConfig })
      : callFunction(retrying(first as AnyFunction, retryConfig));
  }
  const config = toRetryConfig(first);
  return (...target: unknown[]) => decorate(target, config);
}

function decorate(decoratorArguments: unknown[], config: RetryConfig): unknown {
  const target = methodTarget("@retry", decoratorArguments);
  const wrapper = standIn(target.method, retrying(target.method, config));
  const recipe = recipeOn(target.holder, target.key);
  if (recipe) declareRecipe(target, { ...recipe, retryConfig: config });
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
