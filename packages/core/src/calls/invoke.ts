import { type ModelLike, toModel } from "../conversation/model";
import { modelFromContext } from "../conversation/override";
import { Context, signalOf } from "../environment/context";
import { cluesOf, hostOf, type Origin, originOf } from "../environment/host";
import { rejectOnAbort, underSignals } from "../errors";
import type { AttemptScope } from "../execution/attempt-scope";
import { type Ask, askOf, type AskOptions } from "./ask";
import { LazyResponse } from "./lazy-response";
import { chooseModel, codeIn, mergedOptions, passGuards, type Recipe } from "./recipe";

/** Passed after a call's own arguments, through any decorators, where it runs as a sub-agent. */
export class Delegation {
  readonly #scope: AttemptScope;

  constructor(scope: AttemptScope) {
    this.#scope = scope;
  }

  get scope(): AttemptScope {
    return this.#scope;
  }
}

/**
 * Runs a call's or prompt's body now, and sends what it gave when the result is awaited or streamed.
 * @param modelFirst Whether the arguments begin with the model, as those of a `@prompt` method do.
 */
export function invoke(
  recipe: Recipe,
  self: object | undefined,
  given: readonly unknown[],
  modelFirst = false,
): LazyResponse {
  const last = given.at(-1);
  const delegatedBy = last instanceof Delegation ? last.scope : undefined;
  const args = delegatedBy ? given.slice(0, -1) : given;
  const leading = args[modelFirst ? 1 : 0];
  const ownCtx = leading instanceof Context ? leading : delegatedBy?.context();
  // Read now, since the request may be awaited outside the task that it was made in.
  const override = recipe.modelFor ? modelFromContext() : null;
  const origin = originOf(cluesOf(ownCtx), self, recipe.name);

  const asking = (async (): Promise<{ ask: Ask }> => {
    // A sub-agent has passed its guards as a tool.
    const guarding = !delegatedBy && passGuards(recipe, self, origin);
    if (guarding) await guarding;
    return askOf(() => Reflect.apply(recipe.fn, self, args));
  })();
  // A failure is delivered to whoever awaits the response, however much later.
  asking.catch(() => undefined);

  return new LazyResponse(async () => {
    const { content, options: asked, retryConfig } = (await unlessAborted(asking, ownCtx)).ask;
    const ctx = asked.ctx ?? ownCtx;
    const wait = <Value>(work: Value | Promise<Value>): Promise<Value> =>
      unlessAborted(Promise.resolve(work), ctx, asked.signal);
    return {
      content: typeof content === "function" ? await wait(content()) : content,
      async prepare(pending) {
        const named = pending.model ?? (modelFirst ? (args[0] as ModelLike) : undefined);
        const model = chooseModel(
          named === undefined && recipe.modelFor ? recipe.modelFor(self, ctx) : toModel(named!),
          named === undefined ? override : null,
          pending.retryConfig ?? retryConfig,
        );
        const options = await wait(mergedOptions(recipe, self, asked, ctx));
        const start = { origin: withClues(origin, self, asked), delegatedBy, asked: codeIn(asked) };
        return { model, options, start };
      },
    };
  });
}

/** The app's own code may be waiting on something that does not heed the signal. */
function unlessAborted<Value>(
  work: Promise<Value>,
  ctx: Context | undefined,
  own?: AbortSignal,
): Promise<Value> {
  return underSignals([own, signalOf(ctx)], (signal) => rejectOnAbort(work, signal));
}

/** What the body gave to `llm.ask` may tell the host more than the call's arguments did. */
function withClues(origin: Origin, self: object | undefined, asked: AskOptions): Origin {
  if (!asked.ctx && !asked.signal) return origin;
  const clues = cluesOf(asked.ctx, asked.signal);
  const host = hostOf(self, { ...clues, outer: clues.outer ?? origin.host });
  return host ? { ...origin, host } : origin;
}
