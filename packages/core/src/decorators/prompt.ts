import { fromRecipe, type Prompt, type PromptFunction } from "../calls/callables";
import { PROMPT_RULES, type PromptOptions } from "../calls/recipe";
import type { ModelLike } from "../conversation/model";
import type { Response } from "../conversation/response";
import type { ContextOf } from "../environment/context";
import { checkOptions } from "../errors";
import { toFormat } from "../formats/format";
import type { AnyFunction } from "../tools/function-tool";
import { type DecoratorArguments, isDecoratorCall } from "./method-target";
import { type AnswerOf, wrapPromptMethod } from "./prompt-method";

// A decorator cannot add a parameter to a method's type, so the method declares the model itself.
type PromptMethod = (model: ModelLike, ...args: never[]) => Promise<Response>;

// The decorator form comes first, for the reason given at `call`.

/** Makes a method call the model that it is given first. Its body returns `llm.ask(content)`. */
export function prompt<Self, Method extends PromptMethod, Ctx = ContextOf<Parameters<Method>, 1>>(
  options?: PromptOptions<Self, Ctx, NoInfer<AnswerOf<Method>>>,
): (...target: DecoratorArguments<Self, Method>) => void;
/** Makes a method call the model that it is given first. Its body returns `llm.ask(content)`. */
export function prompt<Self>(
  method: PromptMethod,
  context: ClassMethodDecoratorContext<Self>,
): void;
/** Makes a method call the model that it is given first. Its body returns `llm.ask(content)`. */
export function prompt(
  target: object,
  key: string | symbol,
  descriptor: { value?: PromptMethod },
): void;
/** Turns a function that returns a prompt into one that takes a model first and calls it. */
export function prompt<Args extends unknown[], Answer = unknown>(
  fn: PromptFunction<Args, Answer>,
  // Keeps a bare standard decorator from matching this form.
  none?: undefined,
): Prompt<Args, Answer>;
/** Turns a function that returns a prompt into one that takes a model first and calls it. */
export function prompt<Args extends unknown[], Answer = unknown, Ctx = ContextOf<Args>>(
  options: PromptOptions<undefined, Ctx, Answer>,
  fn: PromptFunction<Args, Answer>,
): Prompt<Args, Answer>;
export function prompt(...given: unknown[]): unknown {
  if (isDecoratorCall(given)) return wrapPromptMethod("@prompt", given, { options: {} });
  const [chosen = {}, fn] = (typeof given[0] === "function" ? [{}, ...given] : given) as [
    PromptOptions<never, never>?,
    AnyFunction?,
  ];
  checkOptions("prompt()", chosen, PROMPT_RULES);
  const options = { ...chosen, format: toFormat(chosen.format, prompt) };
  return fn
    ? fromRecipe({ name: fn.name, fn, options })
    : (...target: unknown[]) => wrapPromptMethod("@prompt", target, { options });
}
