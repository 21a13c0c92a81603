import type { Model, ModelLike } from "../conversation/model";
import { modelFromContext } from "../conversation/override";
import type { Response } from "../conversation/response";
import type { StreamResponse } from "../conversation/streaming/stream-response";
import { EMPTY_CONTEXT } from "../environment/context";
import { UsageError } from "../errors";
import { isThenable } from "../execution/attempt-scope";
import type { Format } from "../formats/format";
import type { Content, Message } from "../messages/message";
import { lineageOf } from "../tools/declarations";
import { collectTools, Toolkit } from "../tools/toolkit";
import { invoke } from "./invoke";
import { LazyResponse, type PendingResponse } from "./lazy-response";
import { chooseModel, type Recipe, recipeIn } from "./recipe";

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

type Begin = (...args: never[]) => LazyResponse;

/** What a `Call` or `Prompt` was made from. */
export interface Source {
  readonly recipe: Recipe;
  /** The service, for a method. */
  readonly self?: object | undefined;
}

export const SOURCE = Symbol("source");

/** It is inherited, so a wrapper that has the call as its prototype has it too. */
export function sourceOf(fn: unknown): Source | undefined {
  return (fn as { [SOURCE]?: Source } | undefined)?.[SOURCE];
}

export function callFunction(start: Begin): CallFunction<never[]> {
  const send: Begin = (...args) => start(...args);
  return Object.assign(send, {
    call: start,
    stream: (...args: never[]) => lazy(start(...args)).stream(),
  });
}

/** A decorator that awaits the method has sent the request already. */
function lazy(request: LazyResponse): LazyResponse {
  if (request instanceof LazyResponse) return request;
  throw new UsageError(
    "A decorator above @call awaits the request, so it cannot be streamed or given another model. Have that decorator return the method's result as it is.",
  );
}

function toPrompt({ fn, options }: Recipe, start: Begin, self?: object): Prompt<never[]> {
  const prompt = callFunction((model: ModelLike, ...args: never[]) =>
    Object.assign(lazy(start(...args)), { model }),
  );
  const { tools = [] } = options;
  const toolkit = (): Toolkit => {
    const listed =
      typeof tools === "function" ? tools(self as never, EMPTY_CONTEXT as never) : tools;
    if (!isThenable(listed)) return new Toolkit(collectTools([listed ?? []], self));
    listed.then(undefined, () => undefined);
    throw new UsageError("This prompt's tools come from an async function. Read response.toolkit.");
  };
  return Object.defineProperties(prompt, {
    messages: { value: (...args: never[]) => lazy(start(...args)).messages() },
    toolkit: { get: toolkit },
    format: { value: options.format ?? null },
    fn: { value: self ? fn.bind(self) : fn },
  }) as unknown as Prompt<never[]>;
}

function toCall(recipe: Recipe, start: Begin, self?: object): Call<never[]> {
  const own = (): Model => recipe.modelFor!(self, undefined);
  const made = Object.defineProperties(callFunction(start), {
    prompt: { value: toPrompt(recipe, start, self) },
    name: { value: recipe.name },
    defaultModel: { get: own },
    model: { get: () => chooseModel(own(), modelFromContext(), recipe.retryConfig) },
    [SOURCE]: { value: { recipe, self } },
  });
  return made as Call<never[]>;
}

/** Makes a free function into a call or, if the recipe has no model, a prompt. */
export function fromRecipe(recipe: Recipe): Call<never[]> | Prompt<never[]> {
  const { retryConfig } = recipe;
  const start: Begin = (...args) => Object.assign(invoke(recipe, undefined, args), { retryConfig });
  if (recipe.modelFor) return toCall(recipe, start);
  return Object.defineProperty(toPrompt(recipe, start), SOURCE, { value: { recipe } });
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
  const level = typeof service === "function" ? service : Reflect.getPrototypeOf(service)!;
  const recipe = recipeIn(lineageOf(level), name);
  if (!recipe?.modelFor)
    throw new UsageError(
      `llm.callOf was given "${name}", which is not a @call method. Decorate it with @call.`,
    );
  return toCall(recipe, (service[name] as Begin).bind(service), service) as CallOf<Service[Name]>;
}
