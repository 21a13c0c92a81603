import { invoke, PROMPT_OPTIONS, type PromptOptions } from "../calls/invoke";
import { refuseUnknownOptions } from "../errors";
import type { ModelLike } from "../models/model";
import type { Response } from "../responses/response";
import type { ContextOf } from "../tools/context";
import type { AnyFunction } from "../tools/function-tool";
import { type DecoratorArguments, isDecoratorCall } from "./method-target";
import {
  type CallFunction,
  type PromptFunction,
  withStream,
  wrapPromptMethod,
} from "./prompt-method";

// A decorator cannot add a parameter to a method's type, so the method declares the model itself.
type PromptMethod = (model: ModelLike, ...args: never[]) => Promise<Response>;

// The decorator form comes first, for the reason given at `call`.

/** Makes a method call the model that it is given first. Its body returns `llm.ask(content)`. */
export function prompt<Self, Method extends PromptMethod, Ctx = ContextOf<Parameters<Method>, 1>>(
  options?: PromptOptions<Self, Ctx>,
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
export function prompt<Args extends unknown[]>(
  fn: PromptFunction<Args>,
  // Keeps a bare standard decorator from matching this form.
  none?: undefined,
): CallFunction<[model: ModelLike, ...args: Args]>;
/** Turns a function that returns a prompt into one that takes a model first and calls it. */
export function prompt<Args extends unknown[], Ctx = ContextOf<Args>>(
  options: PromptOptions<undefined, Ctx>,
  fn: PromptFunction<Args>,
): CallFunction<[model: ModelLike, ...args: Args]>;
export function prompt(...given: unknown[]): unknown {
  if (isDecoratorCall(given)) return decorate(given, {});
  const [options = {}, fn] = (typeof given[0] === "function" ? [{}, ...given] : given) as [
    PromptOptions<never, never>?,
    AnyFunction?,
  ];
  refuseUnknownOptions("prompt()", options, PROMPT_OPTIONS);
  if (!fn) return (...target: unknown[]) => decorate(target, options);
  return withStream((model: ModelLike, ...args: never[]) =>
    invoke({ model, options, self: undefined, args, body: () => fn(...args) }),
  );
}

function decorate(target: unknown[], options: PromptOptions<never, never>): unknown {
  return wrapPromptMethod("@prompt", target, ([model, ...args]) => ({
    model: model as ModelLike,
    options,
    args,
  }));
}
