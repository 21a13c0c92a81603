import { REPLACED_BY } from "../conversation/keys";
import { type Model, withRetry } from "../conversation/model";
import { CODE_RULES, REQUEST_RULES, type RequestOptions } from "../conversation/options";
import type { RetryConfig } from "../conversation/retry";
import type { MethodTarget } from "../decorators/method-target";
import { type Context, EMPTY_CONTEXT } from "../environment/context";
import type { Method, Origin } from "../environment/host";
import { needsNest, noApplication } from "../execution/nest-marks";
import { type Authorize, bothAuthorize, type ToolRequest } from "../execution/policy";
import { withoutUndefined } from "../schema/json-schema";
import { type Class, holdersOf } from "../tools/declarations";
import type { AnyFunction } from "../tools/function-tool";
import { collectTools, type Tools } from "../tools/toolkit";
import type { AskOptions } from "./ask";

/** What `@prompt` and `llm.prompt` take. */
export interface PromptOptions<Self = undefined, Ctx = Context, Answer = unknown> extends Omit<
  RequestOptions<unknown, Answer>,
  "tools" | "ctx" | "signal" | "authorize"
> {
  /** What the model may call. As a function, which may be async, it chooses for each call, and so for each user. */
  tools?: Tools | ((self: Self, ctx: Ctx) => Tools | Promise<Tools>) | undefined;
  /** Decides on every tool call of the conversation, before the tool's own `authorize`. */
  authorize?: Authorize<ToolRequest<Record<string, unknown>, Ctx>> | undefined;
}

const { ctx: _ctx, signal: _signal, ...promptRules } = REQUEST_RULES;
export const PROMPT_RULES = promptRules;

/** What a call or prompt is made from. */
export interface Recipe {
  /** The name of the method or function. */
  readonly name: string;
  readonly fn: AnyFunction;
  readonly options: PromptOptions<never, never>;
  /** Absent for a prompt, which is given its model. */
  readonly modelFor?: ((self: object | undefined, ctx: Context | undefined) => Model) | undefined;
  readonly retryConfig?: RetryConfig | undefined;
  /** For a method: what a framework knows of it, if it has guards or roles on this service. */
  readonly markedOn?: (self: object | undefined) => Method | undefined;
}

/** By class or decorator metadata, and then by key, so that decorators above `@call` cannot hide one. */
const methodRecipes = new WeakMap<object, Map<string | symbol, Recipe>>();

export function declareRecipe({ holder, key }: MethodTarget, recipe: Recipe): void {
  if (holder) methodRecipes.set(holder, (methodRecipes.get(holder) ?? new Map()).set(key, recipe));
}

export function recipeOn(holder: object | undefined, key: string | symbol): Recipe | undefined {
  return holder && methodRecipes.get(holder)?.get(key);
}

/** The recipes of the `@call` and `@prompt` methods that a class declares itself. */
export function recipesOn(Class: Class): Map<string | symbol, Recipe> {
  return new Map(holdersOf(Class).flatMap((holder) => [...(methodRecipes.get(holder) ?? [])]));
}

/** The recipe of a method, or of the nearest one that it overrides. */
export function recipeIn(lineage: readonly Class[], key: string): Recipe | undefined {
  for (const Class of lineage) {
    const recipe = recipesOn(Class).get(key);
    if (recipe) return recipe;
  }
  return undefined;
}

/** The model to ask. That of `llm.withModel` keeps the call's retry settings, unless it has its own. */
export function chooseModel(
  own: Model,
  override: Model | null,
  retryConfig: RetryConfig | undefined,
): Model {
  const model = withRetry(own, retryConfig);
  return override ? model[REPLACED_BY](override) : model;
}

/** A call's options together with those that its body, or `llm.restore`, adds. */
export async function mergedOptions(
  { options }: Recipe,
  self: object | undefined,
  added: AskOptions,
  ctx: Context | undefined,
): Promise<RequestOptions> {
  const tools = [];
  for (const source of [options.tools, added.tools]) {
    const listed =
      typeof source === "function"
        ? await source(self as never, (ctx ?? EMPTY_CONTEXT) as never)
        : source;
    tools.push(...collectTools(listed ?? [], self));
  }
  return {
    ...options,
    // An option that the body leaves undefined does not lift the decorator's limit.
    ...withoutUndefined(added),
    ctx,
    tools,
    authorize: bothAuthorize(options.authorize as Authorize | undefined, added.authorize),
    middleware: [...(options.middleware ?? []), ...(added.middleware ?? [])],
  };
}

/** The names of the given options that a saved response cannot hold. */
export function codeIn(options: AskOptions): string[] {
  return Object.keys(CODE_RULES).filter((name) => options[name as keyof typeof CODE_RULES]);
}

/** Runs the guards of a marked method. Undefined where there is nothing to wait for. */
export function passGuards(
  recipe: Recipe,
  self: object | undefined,
  { host }: Origin,
): Promise<void> | undefined {
  const marked = recipe.markedOn?.(self);
  if (!marked) return undefined;
  if (host?.authorizeCall) return host.authorizeCall(self!, marked);
  if (needsNest(marked)) throw noApplication(marked);
  return undefined;
}
