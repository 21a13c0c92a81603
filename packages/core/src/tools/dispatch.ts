import { refuseUnknownOptions, UsageError } from "../errors";
import type { ToolCall } from "../messages/content";
import type { Content } from "../messages/message";
import { callHomes, type Notes } from "../messages/notes";
import type { ToolOutput } from "../messages/tool-output";
import { isRecord } from "../schema/json-schema";
import { type CallState, isSameCall } from "./call-state";
import { Context } from "./context";
import { cluesOf, hostOf } from "./host";
import { DEFAULT_LIMITS } from "./limits";
import type { ExecuteOptions, Policy } from "./policy";
import { liveCalls } from "./process-memory";
import { type Offered, Round } from "./round";
import { RunBounds } from "./run-bounds";
import type { UnknownWrite } from "./unknown-writes";

/** The round of a call that belongs to no conversation. */
export function looseRound(
  offered: Offered,
  toolCall: ToolCall,
  { ctx, signal }: ExecuteOptions,
  unknownWrites: readonly UnknownWrite[] = [],
): Round {
  const host = hostOf(offered.get(toolCall.name)?.self, cluesOf(ctx, signal));
  const policy: Policy = {
    origin: { name: undefined, host },
    ctx: undefined,
    authorize: undefined,
    middleware: host?.middleware ?? [],
    limits: DEFAULT_LIMITS,
    bounds: new RunBounds({}),
    unknownWrites,
  };
  return new Round(offered, policy, [toolCall], crypto.randomUUID());
}

// So that a response's call keeps its decision, output and policy through any toolkit or tool.
// Each call also holds its reply's list, which keeps that known to `liveCalls`.
const places = callHomes as Notes<ToolCall, { home: Home; toolCalls?: readonly ToolCall[] }>;

/** A round or, while its reply is still streaming, a way to wait for it. */
export type Home = Round | (() => Promise<Round>);

/** Makes the calls of a reply, and each copy of one, lead to the reply's round. */
export function registerCalls(toolCalls: readonly ToolCall[], home: Home): void {
  if (toolCalls.length === 0) return;
  const place = { home, toolCalls };
  for (const toolCall of toolCalls) places.set(toolCall, place);
  liveCalls.add(toolCalls);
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
  let known = places.get(toolCall)?.home ?? own;
  const originals = known ? [] : liveCalls.equalTo(toolCall);
  if (originals.length > 0) known = await homeOfCopy(toolCall, originals, offered, options);
  const home = typeof known === "function" ? await known() : known;
  if (typeof known === "function" && !stateOf(home!, toolCall)) {
    throw new UsageError(
      `Call "${toolCall.id}" is not in the finished reply, since its stream was restarted. Use stream.toolCalls.`,
    );
  }
  const round = !home
    ? looseRound(offered, toolCall, options)
    : stateOf(home, toolCall)
      ? home
      : new Round(
          home.offered,
          { ...home.policy, unknownWrites: home.unknownWrites() },
          [toolCall],
          crypto.randomUUID(),
        );
  return round.runOne(stateOf(round, toolCall)!, offered, options);
}

/** An equal call may be another user's, so any doubt about whose it is refuses it. */
async function homeOfCopy(
  copy: ToolCall,
  originals: readonly ToolCall[],
  offered: Offered,
  { ctx }: ExecuteOptions,
): Promise<Round | undefined> {
  const tool = offered.get(copy.name);
  const homes = originals.map(async (original) => {
    const { home } = places.get(original)!;
    return typeof home === "function" ? home() : home;
  });
  // A round that lacks the tool stays a candidate: its toolChoice may be what ruled the call out.
  const [home, rival] = [...new Set(await Promise.all(homes))].filter(
    (round) => (round.offered.get(copy.name) ?? tool)?.definition() === tool?.definition(),
  );
  if (!home) return undefined;
  const own = home.offered.get(copy.name);
  const isSameService = !own || own.self === tool?.self || "factoryIn" in own;
  const isSameContext = !ctx || !home.policy.ctx || ctx === home.policy.ctx;
  if (!rival && isSameService && isSameContext && stateOf(home, copy)) return home;
  throw new UsageError(
    `Call "${copy.id}" is a copy of a response's call, but ${rival ? "several responses have such a call" : "it comes with another context or service"}. Run it with that response's toolkit.execute(), or give a call of your own another id.`,
  );
}

function stateOf({ states }: Round, given: ToolCall): CallState | undefined {
  return states.find(({ toolCall }) => isSameCall(toolCall, given));
}

/** So that a conversation which goes on by its messages, and not by `resume`, still knows of them. */
export function unknownWritesIn(content: Content): readonly UnknownWrite[] {
  const history: readonly unknown[] = Array.isArray(content) ? content : [];
  const lastCall = history
    .flatMap((message): unknown => (isRecord(message) ? message.content : []))
    .findLast((part) => isRecord(part) && part.type === "tool_call");
  const home = lastCall && places.get(lastCall as ToolCall)?.home;
  return home instanceof Round ? home.unknownWrites() : [];
}

/** Puts a call that the app copied or made under a round's policy, whichever tool is given it. */
export function adopt(toolCall: ToolCall, round: Home): void {
  if (!places.get(toolCall)) places.set(toolCall, { home: round });
}

export const EXECUTE_OPTIONS = ["ctx", "approve", "signal"];
