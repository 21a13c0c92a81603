import { BaseResponse } from "../conversation/base-response";
import { TURN } from "../conversation/keys";
import { loadTurn } from "../conversation/load";
import { type Model, withRetry } from "../conversation/model";
import { modelFromContext } from "../conversation/override";
import { PLAIN } from "../conversation/response";
import type { ResponseKind } from "../conversation/resume";
import { STREAMED } from "../conversation/streaming/stream-response";
import { runLoop } from "../conversation/tool-loop";
import type { Turn } from "../conversation/turn";
import { validate } from "../conversation/validate";
import { scopeOf } from "../environment/context";
import { cluesOf, originOf } from "../environment/host";
import {
  ApprovalRequiredError,
  CostBudgetError,
  LLMError,
  TokenBudgetError,
  ToolError,
  UsageError,
} from "../errors";
import type { AttemptScope } from "../execution/attempt-scope";
import { NOBODY_TO_ASK } from "../execution/pipeline";
import { type Runnable, type SubAgent, Suspension } from "../execution/runnable";
import { finalText } from "../formats/drafts";
import { checkNothingDropped } from "../saving/load-checks";
import { askOf, isPendingResponse } from "./ask";
import { Delegation } from "./invoke";
import { chooseModel, codeIn, mergedOptions, type Recipe } from "./recipe";

/** A call that is a tool too. Its loop is run for it, and its answer or text is the tool's result. */
export function subAgentOf(recipe: Recipe | undefined): SubAgent | undefined {
  if (!recipe?.modelFor) return undefined;
  return {
    run: (tool, args, scope) => delegate(recipe, tool, args, scope),
    load: (tool, args, scope) => loadPaused(recipe, tool, args, scope),
  };
}

async function delegate(
  recipe: Recipe,
  tool: Runnable,
  args: unknown[],
  scope: AttemptScope,
): Promise<unknown> {
  const { execution } = scope;
  const kind = scope.turn?.live ? STREAMED : PLAIN;
  try {
    if (execution.savedSubAgent) await loadPaused(recipe, tool, args, scope);
    let first = execution.subAgent;
    if (first) moveInto(first.latest, scope);
    else {
      const request = tool.invoke([...args, new Delegation(scope)]);
      const isStreamed = kind === STREAMED && isPendingResponse(request);
      const response: unknown = await (isStreamed ? request.stream() : request);
      // A mock may have answered in the call's place.
      if (!(response instanceof BaseResponse)) return response;
      first = checkDelegated(response[TURN], scope);
      if (!execution.output) execution.subAgent = first;
    }
    return await resultOf(await finishLoop(first, kind, scope), kind);
  } catch (error) {
    throw suspensionFor(error, scope) ?? error;
  }
}

function checkDelegated(turn: Turn, scope: AttemptScope): Turn {
  if (turn.conversation.parent === scope && turn.conversation.idPrefix) return turn;
  throw new UsageError(
    `An override, or a decorator above @call, kept "${scope.execution.toolCall.name}" from running as a sub-agent. Have it call the method each time, with all of its arguments: super.method(...args) or method.apply(this, args).`,
  );
}

/** A paused sub-agent goes on inside a new attempt at its tool call. */
function moveInto(turn: Turn, scope: AttemptScope): void {
  const { ctx, parent } = turn.conversation;
  turn.amend({ parent: scope, ctx: scopeOf(ctx) === parent ? scope.context() : ctx });
  turn.run.end("paused");
}

async function finishLoop(first: Turn, kind: ResponseKind, scope: AttemptScope): Promise<Turn> {
  for (;;) {
    try {
      return await runLoop(first, kind, {});
    } catch (error) {
      // A call that the app made up has no response that could pause.
      if (!(error instanceof ApprovalRequiredError) || scope.operation?.round.turn) throw error;
      const { response } = error;
      for (const { id } of response.pendingApprovals) response.deny(id, NOBODY_TO_ASK);
    }
  }
}

async function resultOf(turn: Turn, kind: ResponseKind): Promise<unknown> {
  const { format, finishReason, content } = turn.response;
  if (format) return (await validate(turn, kind, [])).response.parse();
  if (finishReason === null) return finalText(content);
  throw new ToolError(
    `It gave no whole answer (${finishReason}). What it had said: ${finalText(content)}`,
  );
}

/** A pause, the outer run's budget, and what `approve` or middleware threw stop the outer run too. */
function suspensionFor(error: unknown, scope: AttemptScope): Suspension | undefined {
  const turn = scope.operation?.round.turn;
  const own = scope.execution.subAgent?.latest;
  if (!turn) return undefined;
  if (error instanceof ApprovalRequiredError && error.response === own?.response)
    return new Suspension(new ApprovalRequiredError(turn.response));
  const isBudget = error instanceof TokenBudgetError || error instanceof CostBudgetError;
  const isOuterBudget = isBudget && error.response && isAround(error.response[TURN], scope);
  return isOuterBudget || (own?.isWhole && !(error instanceof LLMError))
    ? new Suspension(error)
    : undefined;
}

function isAround(turn: Turn, scope: AttemptScope | undefined): boolean {
  const outer = scope?.turn;
  return outer !== undefined && (outer === turn || isAround(turn, outer.conversation.parent));
}

async function loadPaused(
  recipe: Recipe,
  { self }: Runnable,
  args: unknown[],
  scope: AttemptScope,
): Promise<void> {
  const { execution } = scope;
  const { form, ...settings } = execution.savedSubAgent!;
  // Code is never saved, so options that the body gave have to come from the body again.
  const asked = form.asked?.length
    ? (await askOf(() => Reflect.apply(recipe.fn, self, args))).ask.options
    : {};
  const ctx = asked.ctx ?? scope.context();
  const origin = originOf(cluesOf(ctx), self, recipe.name);
  const options = await mergedOptions(recipe, self, asked, ctx);
  checkNothingDropped(form, options, origin, settings.usesCurrent ? asked : undefined);
  const modelFor = (saved: Model): Model =>
    settings.usesCurrent
      ? chooseModel(recipe.modelFor!(self, ctx), modelFromContext(), recipe.retryConfig)
      : withRetry(saved, recipe.retryConfig);
  const start = { origin, delegatedBy: scope, asked: codeIn(asked) };
  const turn = await loadTurn(form, modelFor, options, start, settings);
  if (execution.savedSubAgent) [execution.subAgent, execution.savedSubAgent] = [turn, undefined];
}
