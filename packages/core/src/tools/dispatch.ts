import { refuseUnknownOptions, UsageError } from "../errors";
import type { ToolCall } from "../messages/content";
import { callHomes, type Notes } from "../messages/notes";
import type { ToolOutput } from "../messages/tool-output";
import type { CallState } from "./call-state";
import { Context } from "./context";
import { hostOf } from "./host";
import { DEFAULT_LIMITS } from "./limits";
import type { ExecuteOptions, Policy } from "./policy";
import { type Offered, Round } from "./round";

/** For a call that belongs to no conversation. */
function loosePolicy(self: object | undefined): Policy {
  const host = hostOf(self);
  return {
    origin: { name: undefined, host },
    ctx: undefined,
    authorize: undefined,
    middleware: host?.middleware ?? [],
    limits: DEFAULT_LIMITS,
  };
}

// So that a response's call keeps its decision, output and policy through any toolkit or tool.
const rounds = callHomes as Notes<ToolCall, Home>;

/** A round or, while its reply is still streaming, a way to wait for it. */
export type Home = Round | (() => Promise<Round>);

export function registerRound(round: Round): void {
  for (const { toolCall } of round.states) rounds.set(toolCall, round);
}

/** Python's `execute(ctx, toolCall)` as well as `execute(toolCall, options)`. */
export type ExecuteArguments =
  [toolCall: ToolCall, options?: ExecuteOptions] | [ctx: Context, toolCall: ToolCall];

/**
 * Runs one call. One that no response made has no history, so it runs each time.
 * @param own The round of the response whose toolkit is asked.
 */
export async function dispatch(
  offered: Offered,
  args: ExecuteArguments,
  own?: Home,
): Promise<ToolOutput> {
  const [toolCall, options = {}] =
    args[0] instanceof Context
      ? [args[1] as ToolCall, { ctx: args[0] }]
      : (args as [ToolCall, ExecuteOptions?]);
  refuseUnknownOptions("execute()", options, EXECUTE_OPTIONS);
  const known = rounds.get(toolCall) ?? own;
  const home = typeof known === "function" ? await known() : known;
  if (typeof known === "function" && !stateOf(home!, toolCall)) {
    throw new UsageError(
      `Call "${toolCall.id}" is not in the finished reply, since its stream was restarted. Use stream.toolCalls.`,
    );
  }
  const round =
    home && stateOf(home, toolCall)
      ? home
      : new Round(
          home?.offered ?? offered,
          home?.policy ?? loosePolicy(offered.get(toolCall.name)?.self),
          [toolCall],
          crypto.randomUUID(),
        );
  return round.runOne(stateOf(round, toolCall)!, offered, options);
}

function stateOf({ states }: Round, { id, name, args }: ToolCall): CallState | undefined {
  return states.find(
    ({ toolCall }) => toolCall.id === id && toolCall.name === name && toolCall.args === args,
  );
}

/** Puts a call that the app copied or made under a round's policy, whichever tool is given it. */
export function adopt(toolCall: ToolCall, round: Home): void {
  if (!rounds.get(toolCall)) rounds.set(toolCall, round);
}

export const EXECUTE_OPTIONS = ["ctx", "approve", "signal"];
