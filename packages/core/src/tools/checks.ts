import {
  isMeantForModel,
  messageOf,
  ToolArgumentsError,
  type ToolExecutionError,
  ToolUnauthorizedError,
  UsageError,
} from "../errors";
import type { ToolCall } from "../messages/content";
import type { Finished } from "../schema/explicit-schema";
import { refusal } from "../schema/parse-arguments";
import type { Member } from "./declarations";
import type { Checked, Definition } from "./definition";
import type { ToolHost } from "./host";
import type { Authorize, Policy, ToolRequest } from "./policy";
import { Interruption, isThenable, type RunScope } from "./run-scope";

/** A tool's definition with the code to run. Only the pipeline calls `invoke`. */
export interface Runnable {
  readonly self?: object;
  /** Set for a `@tool` method. */
  readonly member?: Member;
  /** Set for a method that was listed by its class. Throws if the host has no instance of that. */
  factoryIn?(host: ToolHost | undefined): () => Promise<Runnable>;
  definition(): Definition;
  invoke(args: unknown[]): unknown;
}

/** The tool, once its instance and its parameters' classes are found. A failure is the app's fault, so it rejects. */
export function readied(tool: Runnable, { origin }: Policy): Runnable | Promise<Runnable> {
  const prepared = (bound: Runnable): Runnable | Promise<Runnable> =>
    bound
      .definition()
      .prepare()
      ?.then(() => bound) ?? bound;
  return tool.factoryIn ? tool.factoryIn(origin.host)().then(prepared) : prepared(tool);
}

export type Verdict =
  | { readonly refused: ToolExecutionError }
  | { readonly checked: Checked; readonly needsApproval: boolean };

/** Validates a call, authorizes it and finds whether it needs confirmation, in that order. */
export function check(
  tool: Runnable,
  toolCall: ToolCall,
  scope: RunScope,
  { authorize: authorizeCall, origin }: Policy,
): Verdict | Promise<Verdict> {
  const guard = guardOf(tool.member, origin.host);
  const judge = (read: Finished): Verdict | Promise<Verdict> => {
    const { name, authorize, write } = tool.definition();
    if ("faults" in read) {
      const { faults, ...options } = read;
      return { refused: new ToolArgumentsError(name, faults, options) };
    }
    if (!guard && !authorize && !authorizeCall && typeof write !== "function")
      return { checked: read, needsApproval: write === "confirm" };
    const request = {
      self: tool.self,
      ctx: scope.context(),
      args: read.args as ToolRequest["args"],
      toolCall,
    };
    return applyPolicies(
      tool.definition(),
      [guard, authorizeCall, authorize],
      request,
      scope,
      read,
    );
  };
  const read = readArguments(tool.definition(), toolCall, (guard ?? authorizeCall) !== undefined);
  return isThenable(read) ? scope.wait(read).then(judge) : judge(read);
}

/** The host's check of a method. Without one, a method that has NestJS's guards is refused. */
function guardOf(member: Member | undefined, host: ToolHost | undefined): Authorize | undefined {
  if (!member) return undefined;
  const { key, Class, methods, hasGuards } = member;
  const authorize = host?.authorize;
  if (authorize) return (request) => authorize({ ...request, Class, methods });
  if (!hasGuards()) return undefined;
  return () => {
    throw new UsageError(
      `${Class.name}.${key} has @UseGuards, and there is no NestJS application to run them. Import ToolscopeModule, and call it in a request or inside ToolscopeService.run().`,
    );
  };
}

function readArguments(
  { reader, shape, authorize, write }: Definition,
  toolCall: ToolCall,
  isWatched: boolean,
): Finished | Promise<Finished> {
  if (toolCall.cutOff) return refusal("were cut off when the reply ended early");
  // A policy has to see the values that the tool will use. An explicit schema fills in its own.
  const withDefaults = !shape.finish && Boolean(isWatched || authorize || write);
  const read = reader.read(toolCall.args, { withDefaults });
  return isThenable(read) || "faults" in read || !shape.finish ? read : shape.finish(read.args);
}

async function applyPolicies(
  { name, write }: Definition,
  authorizers: readonly (Authorize | undefined)[],
  request: ToolRequest,
  scope: RunScope,
  checked: Checked,
): Promise<Verdict> {
  const settle = <Value>(answer: Value | Promise<Value>): Value | Promise<Value> =>
    isThenable(answer) ? scope.wait(answer) : answer;
  try {
    for (const authorize of authorizers) {
      if (authorize && (await settle(authorize(request))) !== true)
        return { refused: new ToolUnauthorizedError(name, undefined) };
    }
  } catch (cause) {
    if (cause instanceof Interruption) throw cause;
    return {
      refused: new ToolUnauthorizedError(
        name,
        isMeantForModel(cause) ? messageOf(cause) : undefined,
        { cause },
      ),
    };
  }
  const kind = typeof write === "function" ? await settle(write(request)) : write;
  return { checked, needsApproval: write !== undefined && kind !== "idempotent" };
}
