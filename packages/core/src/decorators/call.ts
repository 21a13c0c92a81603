import { type Call, fromRecipe, type PromptFunction } from "../calls/callables";
import { PROMPT_OPTIONS, type PromptOptions } from "../calls/invoke";
import { refuseUnknownOptions, UsageError } from "../errors";
import { toFormat } from "../formats/format";
import { type ModelLike, toModel } from "../models/model";
import { PARAM_NAMES, type Params } from "../providers/provider";

import type { Context, ContextOf } from "../tools/context";
import type { AnyFunction } from "../tools/function-tool";
import { type DecoratorArguments, isDecoratorCall } from "./method-target";
import { type AnswerOf, type CallMethod, wrapPromptMethod } from "./prompt-method";

/** What `@call` and `llm.call` take: a prompt's options, and the model's params. */
export interface CallOptions<Self = undefined, Ctx = Context, Answer = unknown>
  extends PromptOptions<Self, Ctx, Answer>, Params {}

// The decorator form comes first. After a wrong option, TypeScript goes on with the first overload,
// and 5.9 crashes if that one's result is not a decorator.

/** Makes a method call the model. Its body returns `llm.ask(content)`. */
export function call<Self, Method extends CallMethod, Ctx = ContextOf<Parameters<Method>>>(
  model: ModelLike,
  options?: CallOptions<Self, Ctx, NoInfer<AnswerOf<Method>>>,
): (...target: DecoratorArguments<Self, Method>) => void;
/** Turns a function that returns a prompt into one that calls the model. */
export function call<Args extends unknown[], Answer = unknown>(
  model: ModelLike,
  fn: PromptFunction<Args, Answer>,
): Call<Args, Answer>;
/** Turns a function that returns a prompt into one that calls the model. */
export function call<Args extends unknown[], Answer = unknown, Ctx = ContextOf<Args>>(
  model: ModelLike,
  options: CallOptions<undefined, Ctx, Answer>,
  fn: PromptFunction<Args, Answer>,
): Call<Args, Answer>;
export function call(
  modelLike: ModelLike,
  second: CallOptions<never, never> | AnyFunction = {},
  third?: AnyFunction,
): unknown {
  if (isDecoratorCall([modelLike, second]))
    throw new UsageError('@call needs a model. Write @call("openai/gpt-5-mini").');
  const [given, fn] = typeof second === "function" ? [{}, second] : [second, third];
  refuseUnknownOptions("call()", given, [...PROMPT_OPTIONS, ...PARAM_NAMES]);
  const pick = (names: readonly string[]): object =>
    Object.fromEntries(Object.entries(given).filter(([name]) => names.includes(name)));
  const options = {
    ...pick(PROMPT_OPTIONS),
    format: toFormat((given as CallOptions).format, call),
  };
  const model = toModel(modelLike, pick(PARAM_NAMES));

  if (fn) return fromRecipe({ fn, options, model });
  return (...target: unknown[]) => wrapPromptMethod("@call", target, { model, options });
}
