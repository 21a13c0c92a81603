import { loadTurn } from "../conversation/load";
import { type Model, withRetry } from "../conversation/model";
import { CODE_RULES, type RequestOptions } from "../conversation/options";
import { modelFromContext } from "../conversation/override";
import type { Response } from "../conversation/response";
import { type RetryOptions, toRetryConfig } from "../conversation/retry";
import { cluesOf, originOf } from "../environment/host";
import { checkOptions, type OptionRule, optionRules } from "../errors";
import { toFormat } from "../formats/format";
import { checkApprovalsAreReal, checkNothingDropped } from "../saving/load-checks";
import { readSaved } from "../saving/read";
import { type Call, sourceOf } from "./callables";
import { chooseModel, codeIn, mergedOptions, passGuards } from "./recipe";

/** What a saved response cannot hold, and how it is to be loaded. */
export interface RestoreOptions<Deps = unknown, Answer = unknown> extends Pick<
  RequestOptions<Deps, Answer>,
  "tools" | "format" | "ctx" | "authorize" | "middleware"
> {
  /** Goes on with this call's current model, tools, format, `authorize`, middleware, limits and retries. */
  call?: Pick<Call<never, Answer>, "model" | "call">;
  /** How its further requests are retried. This is not saved. */
  retry?: RetryOptions;
  /** The secret that it was saved with. With this set, only a signed form loads. */
  secret?: string;
  /** Says that an unsigned form comes from your own store, so that the approvals in it are real. */
  fromOwnStore?: boolean;
  /** Loads it although tools are missing, or those of open calls have other parameters. Such calls lose their approvals. */
  acceptToolChanges?: boolean;
}

const RESTORE_RULES = {
  ...CODE_RULES,
  call: [
    'a call, from llm.call or llm.callOf(service, "method")',
    (call) => sourceOf(call)?.recipe.modelFor !== undefined,
  ] satisfies OptionRule,
  retry: optionRules.record,
  secret: optionRules.anything,
  fromOwnStore: optionRules.flag,
  acceptToolChanges: optionRules.flag,
};

/** Loads a saved response, with its finished outputs and its decisions. Code is never saved, so give it again. */
export async function restore<Answer = unknown, Deps = unknown>(
  saved: string | object,
  options: RestoreOptions<Deps, Answer> = {},
): Promise<Response<Answer>> {
  checkOptions("llm.restore()", options, RESTORE_RULES);
  const form = readSaved(saved, options);
  const { tools, ctx, authorize, middleware } = options as RestoreOptions;
  const added = { tools, ctx, authorize, middleware, format: toFormat(options.format, restore) };
  const { recipe, self } = sourceOf(options.call) ?? {};
  const origin = originOf(cluesOf(ctx), self, recipe?.name);
  const override = modelFromContext();
  const retryConfig = options.retry ? toRetryConfig(options.retry) : recipe?.retryConfig;

  if (recipe) await passGuards(recipe, self, origin);
  const given = recipe ? await mergedOptions(recipe, self, added, ctx) : added;
  checkNothingDropped(form, given, origin, recipe && added);
  checkApprovalsAreReal(form, options.fromOwnStore);
  const modelFor = (model: Model): Model =>
    recipe
      ? chooseModel(recipe.modelFor!(self, ctx), override, retryConfig)
      : withRetry(model, retryConfig);
  const start = { origin, asked: recipe ? codeIn(added) : form.asked };
  const settings = { acceptToolChanges: !!options.acceptToolChanges, usesCurrent: !!recipe };
  return (await loadTurn(form, modelFor, given, start, settings)).response as Response<Answer>;
}
