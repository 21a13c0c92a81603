import type { Host } from "../environment/host";
import { ToolArgumentsError, type ToolExecutionError, ToolUnauthorizedError } from "../errors";
import type { ToolCall } from "../messages/content";
import type { Finished } from "../schema/explicit-schema";
import { type Arguments, refusal } from "../schema/parse-arguments";
import type { Checked, Definition } from "../tools/definition";
import { type AttemptScope, Interruption, isThenable } from "./attempt-scope";
import { messageForModel } from "./failures";
import { needsNest, noApplication } from "./nest-marks";
import type { Authorize, Policy, ToolRequest } from "./policy";
import { PolicyView } from "./policy-view";
import type { Runnable } from "./runnable";

export type Verdict =
  | { readonly refused: ToolExecutionError }
  | { readonly checked: Checked; readonly needsApproval: boolean };

/**
 * Validates a call, authorizes it and finds whether it needs confirmation, in that order.
 * @param reviewed The values that a reviewer was shown, which take the place of those read now.
 */
export function check(
  tool: Runnable,
  toolCall: ToolCall,
  scope: AttemptScope,
  { authorize: authorizeCall }: Policy,
  reviewed: Checked | undefined,
): Verdict | Promise<Verdict> {
  const guard = guardOf(tool, scope.host);
  const judge = (read: Finished): Verdict | Promise<Verdict> => {
    const { name, authorize, write } = tool.definition();
    if ("faults" in read) {
      const { faults, ...options } = read;
      return { refused: new ToolArgumentsError(name, faults, options) };
    }
    const checked = reviewed ?? read;
    return guard || authorize || authorizeCall || typeof write === "function"
      ? applyPolicies(tool, [guard, authorizeCall, authorize], toolCall, scope, checked)
      : { checked, needsApproval: write === "confirm" };
  };
  const read = readArguments(tool.definition(), toolCall, (guard ?? authorizeCall) !== undefined);
  return isThenable(read) ? scope.wait(read).then(judge) : judge(read);
}

/** The host's check of a method. Without one, a method that relies on NestJS is refused. */
function guardOf(tool: Runnable, host: Host | undefined): Authorize | undefined {
  const method = tool.member?.described();
  if (!method) return undefined;
  const { authorize, inject } = host ?? {};
  if ((tool.definition().shape.hasInjected && !inject) || (!authorize && needsNest(method))) {
    return () => {
      throw noApplication(method);
    };
  }
  if (authorize) return (request) => authorize({ ...request, ...method });
  return tool.definition().shape.hasInjected ? () => true : undefined;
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
  tool: Runnable,
  authorizers: readonly (Authorize | undefined)[],
  toolCall: ToolCall,
  scope: AttemptScope,
  given: Checked,
): Promise<Verdict> {
  const { name, write, shape } = tool.definition();
  const view = new PolicyView(given.args as Arguments, shape.computedDefaults);
  const request: ToolRequest = { self: tool.self, ctx: scope.context(), args: view.args, toolCall };
  const settle = <Value>(answer: Value | Promise<Value>): Value | Promise<Value> =>
    isThenable(answer) ? scope.wait(answer) : answer;

  let checked = given;
  let refused: ToolExecutionError | undefined;
  try {
    for (const authorize of authorizers) {
      if (authorize && !refused && (await settle(authorize(request))) !== true)
        refused = new ToolUnauthorizedError(name, undefined);
    }
    // After the guards, which are what puts the user on a request.
    if (shape.hasInjected && !refused) {
      const injected = await settle(
        scope.host!.inject!({ ...request, ...tool.member!.described() }),
      );
      checked = { ...given, injected };
    }
  } catch (cause) {
    if (cause instanceof Interruption) throw cause;
    refused = new ToolUnauthorizedError(name, messageForModel(cause, scope.host), { cause });
  }
  if (view.missed !== undefined) {
    const message = "must be given, since its value decides whether the call is allowed";
    refused = new ToolArgumentsError(name, [{ path: view.missed, message }]);
  }
  if (refused) return { refused };

  let kind: unknown = write;
  try {
    if (typeof write === "function") kind = await settle(write(request));
  } catch (thrown) {
    if (view.missed === undefined || thrown instanceof Interruption) throw thrown;
  }
  const isCleared = write === undefined || (kind === "idempotent" && view.missed === undefined);
  return { checked, needsApproval: !isCleared };
}
