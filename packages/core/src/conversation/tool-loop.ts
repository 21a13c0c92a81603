import {
  AbortError,
  rejectOnAbort,
  underSignals,
  untilAborted,
  UsageError,
  withResponse,
} from "../errors";
import { LIMIT_RULES, type LimitOptions, withLimits } from "../execution/limits";
import { EXECUTE_RULES, type ExecuteOptions } from "../execution/policy";
import type { Tools } from "../tools/toolkit";
import { TURN } from "./keys";
import { CODE_RULES, SEND_RULES, type SendOptions } from "./options";
import { nextRequest, type ResponseKind } from "./resume";
import type { Turn } from "./turn";

/** What `response.runTools` and `response.run` take. */
export interface RunToolsOptions<Current>
  extends ExecuteOptions, LimitOptions, Pick<SendOptions, "timeoutMs"> {
  /** Replaces the tools. As a function, it chooses for each request, once the last tools have run. */
  tools?: Tools | ((response: Current) => Tools | Promise<Tools>) | undefined;
}

export const LOOP_RULES = {
  ...EXECUTE_RULES,
  ...LIMIT_RULES,
  timeoutMs: SEND_RULES.timeoutMs,
  tools: CODE_RULES.tools,
};

const ignore = (): void => undefined;

/**
 * Runs rounds until the model answers, and gives that turn. It goes on from where an earlier loop stopped.
 * @param stop A signal besides that of the options.
 */
export function runLoop<Current>(
  first: Turn,
  kind: ResponseKind,
  options: RunToolsOptions<Current>,
  stop?: AbortSignal,
): Promise<Turn> {
  const signals = [...first.run.bounds.admit(options.signal), first.laterAbort, stop];
  return underSignals(signals, async (signal) => {
    // One loop at a time, each under its own options.
    while (first.looping && !signal?.aborted) await untilAborted(first.looping, signal, ignore);
    if (first.looping) throw new AbortError(signal!);
    const loop = repeat(first, kind, { ...options, signal }).finally(
      () => (first.looping = undefined),
    );
    first.looping = loop.then(ignore, ignore);
    return loop;
  });
}

async function repeat<Current>(
  first: Turn,
  kind: ResponseKind,
  { approve, tools, ...shared }: RunToolsOptions<Current>,
): Promise<Turn> {
  const { ctx, signal } = shared;
  if (!first.isWhole) await first.settle(signal);
  if (first.reply!.finishReason === "interrupted") {
    throw new UsageError(
      "This response's reply was interrupted, so it is not an answer and has no tools to run. Go on with resume(message).",
    );
  }
  for (let turn = first.latest; ; turn = first.latest) {
    if (turn.round!.executions.length === 0) return turn;
    const run = turn.openRun();
    try {
      const limits = withLimits(turn.conversation.limits, shared);
      if (limits !== turn.conversation.limits) turn.amend({ limits });
      // These throw now, and not after running tools whose outputs could not be sent.
      turn.countRound();
      turn.checkBudget();
      const outputs = await turn.round!.runAll({ approve, ctx, signal });
      const offered =
        typeof tools === "function"
          ? await rejectOnAbort(Promise.resolve(tools(kind.viewOf(turn) as Current)), signal)
          : tools;
      const outgoing = nextRequest(turn, outputs, { ...shared, tools: offered });
      const next = (await kind.send(outgoing, turn.response))[TURN];
      // A stream that breaks is not a point to go on from.
      if (!next.isWhole) await next.settle(signal);
      first.reached = turn.reached = next;
    } catch (error) {
      run.fail(error);
      throw withResponse(error, turn.response);
    }
  }
}
