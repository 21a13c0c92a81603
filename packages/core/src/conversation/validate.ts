import { Context, CONTEXT_RULE, signalOf } from "../environment/context";
import { AbortError, checkOptions, optionRules, ParseError, underSignals } from "../errors";
import { TURN } from "./keys";
import { type ResumeOptions, SEND_RULES } from "./options";
import { nextRequest, type ResponseKind } from "./resume";
import type { Turn } from "./turn";

/** What `response.validate` takes. */
export interface ValidateOptions extends Pick<ResumeOptions, "ctx" | "signal" | "timeoutMs"> {
  /** How often the model may be asked again. Defaults to 1. */
  maxRetries?: number | undefined;
}

/** Python's `validate(ctx)` as well as `validate(options)`. */
export type ValidateArguments =
  [options?: ValidateOptions] | [ctx: Context, options?: ValidateOptions];

const VALIDATE_RULES = {
  maxRetries: optionRules.wholeNumber(0),
  ctx: CONTEXT_RULE,
  signal: SEND_RULES.signal,
  timeoutMs: SEND_RULES.timeoutMs,
};

/** Asks again until the answer fits, and gives that turn. It never runs a tool: that is for the app's own loop to decide. */
export async function validate(
  first: Turn,
  kind: ResponseKind,
  args: ValidateArguments,
): Promise<Turn> {
  const given = args[0] instanceof Context ? { ...args[1], ctx: args[0] } : (args[0] ?? {});
  checkOptions("validate()", given, VALIDATE_RULES);
  const { maxRetries = 1, ctx, timeoutMs } = given;

  return underSignals([...first.run.bounds.admit(given.signal), signalOf(ctx)], async (signal) => {
    let turn = first;
    for (let retries = 0; ; retries++) {
      await turn.settle(signal);
      try {
        turn.response.parse();
        return turn;
      } catch (error) {
        if (error instanceof AbortError) turn.run.bounds.stop();
        if (
          !(error instanceof ParseError) ||
          retries >= maxRetries ||
          first.round!.executions.length > 0
        )
          throw error;
        const content = [
          ...turn.round!.cancelAll("only the answer is wanted now."),
          error.retryMessage(),
        ];
        const options = { ctx, signal, timeoutMs, toolChoice: "none" } as const;
        turn = (await kind.send(nextRequest(turn, content, options, true), turn.response))[TURN];
      }
    }
  });
}
