import { Context, scopeOf } from "../environment/context";
import { Environment } from "../environment/environment";
import { cluesOf, originOf } from "../environment/host";
import { checkOptions, UsageError } from "../errors";
import type { ToolCall } from "../messages/content";
import type { Content } from "../messages/message";
import { callHomes, type Notes } from "../messages/notes";
import type { ToolOutput } from "../messages/tool-output";
import { isRecord } from "../schema/json-schema";
import { DEFAULT_LIMITS } from "./limits";
import { EXECUTE_RULES, type ExecuteOptions, type Policy } from "./policy";
import { liveCalls } from "./process-memory";
import { Round } from "./round";
import { RunBounds } from "./run-bounds";
import type { Offered } from "./runnable";
import { isSameCall, type ToolExecution } from "./tool-execution";
import type { UnknownWrite } from "./unknown-writes";

/** The round of a call that belongs to no conversation. */
export function looseRound(
  offered: Offered,
  toolCall: ToolCall,
  { ctx, signal }: ExecuteOptions,
  unknownWrites: readonly UnknownWrite[] = [],
): Round {
  const origin = originOf(cluesOf(ctx, signal), offered.get(toolCall.name)?.self);
  const policy: Policy = {
    environment: new Environment(origin),
    ctx: undefined,
    authorize: undefined,
    limits: DEFAULT_LIMITS,
    unknownWrites,
    parent: scopeOf(ctx),
    idPrefix: "",
  };
  return new Round(offered, policy, new RunBounds({}), [toolCall], crypto.randomUUID());
}

// Each call of a response notes its round, so it keeps its decision, output and policy through any
// toolkit or tool. It also holds the list of its reply's calls, which `liveCalls` refers to weakly.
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
  checkOptions("execute()", options, EXECUTE_RULES);
  let known = places.get(toolCall)?.home ?? own;
  const originals = known ? [] : liveCalls.equalTo(toolCall);
  if (originals.length > 0) known = await homeOfCopy(toolCall, originals, offered, options);
  const home = typeof known === "function" ? await known() : known;
  if (typeof known === "function" && !executionOf(home!, toolCall)) {
    throw new UsageError(
      `Call "${toolCall.id}" is not in the finished reply, since its stream was restarted. Use stream.toolCalls.`,
    );
  }
  const round = !home
    ? looseRound(offered, toolCall, options)
    : executionOf(home, toolCall)
      ? home
      : new Round(
          home.offered,
          { ...home.policy, unknownWrites: home.unknownWrites() },
          home.bounds,
          [toolCall],
          crypto.randomUUID(),
        );
  return round.runOne(executionOf(round, toolCall)!, offered, options);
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
  if (!rival && isSameService && isSameContext && executionOf(home, copy)) return home;
  throw new UsageError(
    `Call "${copy.id}" is a copy of a response's call, but ${rival ? "several responses have such a call" : "it comes with another context or service"}. Run it with that response's toolkit.execute(), or give a call of your own another id.`,
  );
}

function executionOf({ executions }: Round, given: ToolCall): ToolExecution | undefined {
  return executions.find(({ toolCall }) => isSameCall(toolCall, given));
}

/** The writes of unknown outcome in a history, for a conversation that goes on by its messages and not by `resume`. */
export function unknownWritesIn(content: Content): readonly UnknownWrite[] {
  const history: readonly unknown[] = Array.isArray(content) ? content : [];
  const lastCall = history
    .flatMap((message): unknown => (isRecord(message) ? message.content : []))
    .findLast((part) => isRecord(part) && part.type === "tool_call");
  return (lastCall ? roundOf(lastCall as ToolCall)?.unknownWrites() : undefined) ?? [];
}

/** The round of a whole reply's call. */
export function roundOf(toolCall: ToolCall): Round | undefined {
  const home = places.get(toolCall)?.home;
  return home instanceof Round ? home : undefined;
}

/** Puts a call that the app copied or made under a round's policy, whichever tool is given it. */
export function adopt(toolCall: ToolCall, round: Home): void {
  if (!places.get(toolCall)) places.set(toolCall, { home: round });
}
