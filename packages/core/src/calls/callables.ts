import { UsageError } from "../errors";
import type { Format } from "../formats/format";
import type { Content, Message } from "../messages/message";
import type { Model, ModelLike } from "../models/model";
import { modelFromContext } from "../models/override";
import type { RetryConfig } from "../models/retry";
import type { Response } from "../responses/response";
import type { StreamResponse } from "../responses/streaming/stream-response";
import type { AnyFunction } from "../tools/function-tool";
import { Toolkit } from "../tools/toolkit";
import { chooseModel, type Invocation, invoke, listedTools } from "./invoke";
import type { LazyResponse, PendingResponse } from "./lazy-response";

/** A free prompt function. It can return plain content, since its type is not fixed by a class. */
export type PromptFunction<Args extends unknown[], Answer = unknown> = (
  ...args: Args
) => Content | Promise<Content> | Promise<Response<Answer>>;

/** A function that sends a request. */
export interface CallFunction<Args extends unknown[], Answer = unknown> {
  (...args: Args): PendingResponse<Answer>;
  /** The same as calling it. As in Python, this takes no `this`. */
  call(this: void, ...args: Args): PendingResponse<Answer>;
  /** Sends the request, and gives the reply as soon as it starts. */
  stream(this: void, ...args: Args): Promise<StreamResponse<Answer>>;
}

/** A prompt with its tools and format, which takes a model first. */
export interface Prompt<Args extends unknown[] = never, Answer = unknown> extends CallFunction<
  [model: ModelLike, ...args: Args],
  Answer
> {
  /** The messages for these arguments. Nothing is sent. */
  messages(this: void, ...args: Args): Promise<readonly Message[]>;
  /** The tools of its options. Those of `llm.ask` are known only once it runs. */
  readonly toolkit: Toolkit;
  /** The format of its options. */
  readonly format: Format<Answer> | null;
  /** The function that it was made from. */
  readonly fn: PromptFunction<Args, Answer>;
}

/** A prompt with a model. */
export interface Call<Args extends unknown[] = never, Answer = unknown> extends CallFunction<
  Args,
  Answer
> {
  /** The same prompt, for any model. */
  readonly prompt: Prompt<Args, Answer>;
  /** The model that it was made with. */
  readonly defaultModel: Model;
  /** The model that it would ask now: that of `llm.withModel`, or else the default. */
  readonly model: Model;
}

/** What a call or prompt is made from. */
export interface Recipe {
  readonly fn: AnyFunction;
  readonly options: Invocation["options"];
  /** Absent for a prompt. */
  readonly model?: Model | undefined;
  readonly retryConfig?: RetryConfig | undefined;
}

type Start = (...args: never[]) => LazyResponse;

/** The recipe of each call and prompt, and of each `@call` method. */
export const recipes = new WeakMap<object, Recipe>();

export function callFunction(start: Start): CallFunction<never[]> {
  const send: Start = (...args) => start(...args);
  return Object.assign(send, {
    call: start,
    stream: (...args: never[]) => start(...args).stream(),
  });
}

export function toPrompt(recipe: Recipe, start: Start, self?: object): Prompt<never[]> {
  const { fn, options } = recipe;
  const prompt = callFunction((model: ModelLike, ...args: never[]) =>
    Object.assign(start(...args), { model }),
  );
  return Object.defineProperties(prompt, {
    messages: { value: (...args: never[]) => start(...args).messages() },
    toolkit: { get: () => new Toolkit(listedTools(options, self)) },
    format: { value: options.format ?? null },
    fn: { value: self ? fn.bind(self) : fn },
  }) as unknown as Prompt<never[]>;
}

export function toCall(recipe: Recipe, start: Start, self?: object): Call<never[]> {
  const { model, retryConfig } = recipe;
  return Object.defineProperties(callFunction(start), {
    prompt: { value: toPrompt(recipe, start, self) },
    defaultModel: { value: model },
    model: { get: () => chooseModel(model!, modelFromContext(), retryConfig) },
  }) as Call<never[]>;
}

/** Makes a free function into a call or, if the recipe has no model, a prompt. */
export function fromRecipe(recipe: Recipe): Call<never[]> | Prompt<never[]> {
  const { fn, options, model, retryConfig } = recipe;
  const start: Start = (...args) =>
    Object.assign(
      invoke({
        model,
        isDefault: model !== undefined,
        options,
        self: undefined,
        args,
        body: () => fn(...args),
        name: fn.name,
      }),
      { retryConfig },
    );
  const made = model ? toCall(recipe, start) : toPrompt(recipe, start);
  recipes.set(made, recipe);
  return made;
}

type CallName<Service> = {
  [Key in keyof Service & string]: Service[Key] extends (...args: never[]) => Promise<Response>
    ? Key
    : never;
}[keyof Service & string];

type CallOf<Method> = Method extends (...args: infer Args) => Promise<Response<infer Answer>>
  ? Call<Args, Answer>
  : never;

/** A `@call` method as a `Call`, with `.prompt`, `.model` and `.stream`. A decorator cannot add those to a method's type. */
export function callOf<Service extends object, Name extends CallName<Service>>(
  service: Service,
  name: Name,
): CallOf<Service[Name]> {
  const method = service[name] as Start;
  const recipe = recipes.get(method);
  if (!recipe?.model) {
    throw new UsageError(
      `llm.callOf was given "${name}", which is not a @call method, or has been wrapped. Put any other decorator below @call.`,
    );
  }
  return toCall(recipe, method.bind(service), service) as CallOf<Service[Name]>;
}
