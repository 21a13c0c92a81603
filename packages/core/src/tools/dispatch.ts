import { refuseUnknownOptions } from "../errors";
import type { ToolCall } from "../messages/content";
import type { ToolOutput } from "../messages/tool-output";
import type { CallState } from "./call-state";
import { Context } from "./context";
import { DEFAULT_LIMITS } from "./limits";
import type { ExecuteOptions, Policy } from "./policy";
import { type Offered, Round } from "./round";

const NO_POLICY: Policy = {
  ctx: undefined,
  authorize: undefined,
  middleware: [],
  limits: DEFAULT_LIMITS,
};

// So that a response's call keeps its decision, output and policy through any toolkit or tool.
const rounds = new WeakMap<ToolCall, Round>();

export function registerRound(round: Round): void {
  for (const { toolCall } of round.states) rounds.set(toolCall, round);
}

/** Python's `execute(ctx, toolCall)` as well as `execute(toolCall, options)`. */
export type ExecuteArguments =
  [toolCall: ToolCall, options?: ExecuteOptions] | [ctx: Context, toolCall: ToolCall];

/**
 * Runs one call. One that no response made has no history, so it runs each time.
 * @param own The round of the response whose toolkit is asked, and the policy for any other call.
 */
export async function dispatch(
  offered: Offered,
  args: ExecuteArguments,
  own?: { round: Round; policy: Policy },
): Promise<ToolOutput> {
  const [toolCall, options = {}] =
    args[0] instanceof Context
      ? [args[1] as ToolCall, { ctx: args[0] }]
      : (args as [ToolCall, ExecuteOptions?]);
  refuseUnknownOptions("execute()", options, EXECUTE_OPTIONS);
  const isThisCall = ({ toolCall: { id, name, args: text } }: CallState): boolean =>
    id === toolCall.id && name === toolCall.name && text === toolCall.args;

  let round = rounds.get(toolCall) ?? own?.round;
  if (!round?.states.some(isThisCall))
    round = new Round(
      own?.round.offered ?? offered,
      own?.policy ?? NO_POLICY,
      [toolCall],
      crypto.randomUUID(),
    );
  return round.runOne(round.states.find(isThisCall)!, offered, options);
}

export const EXECUTE_OPTIONS = ["ctx", "approve", "signal"];
