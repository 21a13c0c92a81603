import { type Call, fromRecipe, type PromptFunction } from "../calls/callables";
import { PROMPT_RULES, type PromptOptions, type Recipe } from "../calls/recipe";
import { type ModelLike, toModel } from "../conversation/model";
import { type Context, type ContextOf, EMPTY_CONTEXT } from "../environment/context";
import { checkOptions, splitOptions, UsageError } from "../errors";
import { toFormat } from "../formats/format";
import { PARAM_RULES, type Params } from "../providers/provider";
import type { AnyFunction } from "../tools/function-tool";
import { type DecoratorArguments, isDecoratorCall } from "./method-target";
import { type AnswerOf, type CallMethod, wrapPromptMethod } from "./prompt-method";

/** What `@call` and `llm.call` take: a prompt's options, and the model's params. */
export interface CallOptions<Self = undefined, Ctx = Context, Answer = unknown>
  extends PromptOptions<Self, Ctx, Answer>, Params {}

// The decorator form comes first. After a wrong option, TypeScript goes on with the first overload,
// and 5.9 crashes if that one's result is not a decorator.

/** Makes a method call the model, which a function can choose for each call. Its body returns `llm.ask(content)`. */
export function call<Self, Method extends CallMethod, Ctx = ContextOf<Parameters<Method>>>(
  model: ModelLike | ((self: Self, ctx: Ctx) => ModelLike),
  options?: CallOptions<Self, Ctx, NoInfer<AnswerOf<Method>>>,
): (...target: DecoratorArguments<Self, Method>) => void;
/** Turns a function that returns a prompt into one that calls the model. */
export function call<Args extends unknown[], Answer = unknown>(
  model: ModelLike | ((self: undefined, ctx: ContextOf<Args>) => ModelLike),
  fn: PromptFunction<Args, Answer>,
): Call<Args, Answer>;
/** Turns a function that returns a prompt into one that calls the model. */
export function call<Args extends unknown[], Answer = unknown, Ctx = ContextOf<Args>>(
  model: ModelLike | ((self: undefined, ctx: Ctx) => ModelLike),
  options: CallOptions<undefined, Ctx, Answer>,
  fn: PromptFunction<Args, Answer>,
): Call<Args, Answer>;
export function call(
  modelLike: ModelLike | ((self: never, ctx: never) => ModelLike),
  second: CallOptions<never, never> | AnyFunction = {},
  third?: AnyFunction,
): unknown {
  if (isDecoratorCall([modelLike, second]))
    throw new UsageError('@call needs a model. Write @call("openai/gpt-5-mini").');
  const [given, fn] = typeof second === "function" ? [{}, second] : [second, third];
  checkOptions("call()", given, { ...PROMPT_RULES, ...PARAM_RULES });
  const [params, rest] = splitOptions(given, PARAM_RULES);
  const options = { ...rest, format: toFormat((given as CallOptions).format, call) };
  const fixed = typeof modelLike === "function" ? undefined : toModel(modelLike, params);
  const modelFor: Recipe["modelFor"] = (self, ctx = EMPTY_CONTEXT) =>
    fixed ??
    toModel(Reflect.apply(modelLike as AnyFunction, undefined, [self, ctx]) as ModelLike, params);

  if (fn) return fromRecipe({ name: fn.name, fn, options, modelFor });
  return (...target: unknown[]) => wrapPromptMethod("@call", target, { modelFor, options });
}
