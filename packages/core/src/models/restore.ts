import { messageOf, refuseUnknownOptions, RestoreError } from "../errors";
import { toFormat } from "../formats/format";
import type { FormattingMode } from "../messages/content";
import { toMessages } from "../messages/conversation";
import type { Message } from "../messages/message";
import { ToolOutput } from "../messages/tool-output";
import type { Conversation, Turn } from "../responses/conversation";
import { internals, type Response } from "../responses/response";
import { type SavedResponse, schemaHash } from "../responses/saved-form";
import { mayNeedDecision } from "../tools/approvals";
import { callHash } from "../tools/call-state";
import { cluesOf } from "../tools/host";
import { DEFAULT_LIMITS, withLimits } from "../tools/limits";
import { WebSearchTool } from "../tools/provider-tool";
import type { Round } from "../tools/round";
import type { Tool } from "../tools/tool";
import { Toolkit } from "../tools/toolkit";
import { prepareFormat } from "./formatting";
import { ORIGIN, originOf } from "./host";
import { Model, type RequestOptions, withRetry } from "./model";
import { damaged, readSaved } from "./read-saved";
import { type RetryOptions, toRetryConfig } from "./retry";
import { newConversation } from "./send";

/** What a saved response cannot hold, and how it is to be loaded. */
export interface RestoreOptions<Deps = unknown, Answer = unknown> extends Pick<
  RequestOptions<Deps, Answer>,
  "tools" | "format" | "ctx" | "authorize" | "middleware"
> {
  /** How its further requests are retried. This is not saved. */
  retry?: RetryOptions;
  /** The secret that it was saved with. With this set, only a signed form loads. */
  secret?: string;
  /** Says that an unsigned form comes from your own store, so that the approvals in it are real. */
  fromOwnStore?: boolean;
  /** Loads it although tools are missing or have other parameters. Their calls lose their approvals. */
  acceptToolChanges?: boolean;
}

/** Loads a saved response, with its finished outputs and its decisions. Code is never saved, so give it again. */
export async function restore<Answer = unknown, Deps = unknown>(
  saved: string | object,
  options: RestoreOptions<Deps, Answer> = {},
): Promise<Response<Answer>> {
  refuseUnknownOptions("llm.restore()", options, [
    "tools",
    "format",
    "ctx",
    "authorize",
    "middleware",
    "retry",
    "secret",
    "fromOwnStore",
    "acceptToolChanges",
  ]);
  const form = readSaved(saved, options);
  const origin = originOf(cluesOf(options.ctx));
  checkNothingDropped(form, options, origin.host !== undefined);
  checkApprovalsAreReal(form, options);
  const format = toFormat(options.format, restore);
  const { offered, changed } = matchTools(form, options);
  await prepareFormat(format);
  const { model, limits, turn } = rebuild(
    form,
    format?.mode ?? (form.formattingMode === "parser" ? undefined : form.formattingMode),
  );
  const given = { ...options, timeoutMs: form.timeoutMs, [ORIGIN]: origin };
  const conversation: Conversation = {
    ...newConversation(
      options.retry ? withRetry(model, toRetryConfig(options.retry)) : model,
      {
        ...given,
        tools: form.webSearch ? [...offered, new WebSearchTool()] : offered,
      },
      format,
      form.unknownWrites,
    ),
    limits,
  };
  return internals.open(conversation, turn, undefined, (round) => {
    loadCalls(form, round, changed);
    if (!options.acceptToolChanges) checkStillConfirmed(round);
  });
}

function checkStillConfirmed({ states, offered }: Round): void {
  for (const state of states) {
    const { name } = state.toolCall;
    const isPending = state.shown !== undefined && !state.decision && !state.output;
    if (isPending && !mayNeedDecision(state, offered.get(name))) {
      throw new RestoreError(
        `The saved response's call of "${name}" waits for approval, but that tool would now run without one. Give it write: "confirm", or set acceptToolChanges: true.`,
      );
    }
  }
}

function checkNothingDropped(
  form: SavedResponse,
  given: { authorize?: unknown; format?: unknown; middleware?: readonly unknown[] | undefined },
  hasHost: boolean,
): void {
  const refuse = (had: string, remedy: string): never => {
    throw new RestoreError(`The saved response's call had ${had}. ${remedy}`);
  };
  if (form.hasAuthorize && !given.authorize)
    refuse("an authorize function", "Give it to llm.restore too, so that it still applies.");
  if (form.formattingMode && !given.format)
    refuse("a format", "Give it to llm.restore too, so that the answer is still checked.");
  if (form.middlewareCount > (given.middleware?.length ?? 0)) {
    refuse(
      `middleware, ${form.middlewareCount} in all`,
      "Give it to llm.restore too, so that it still applies. In place of one that you have retired, give { request: (request, next) => next() }.",
    );
  }
  if (form.hasHost && !hasHost) {
    refuse(
      "an application's providers, middleware and guards",
      "Under NestJS, restore it in a route's handler or inside ToolscopeService.run().",
    );
  }
}

/** Whoever holds an unsigned form can write an approval into it. */
function checkApprovalsAreReal(
  { calls, signature }: SavedResponse,
  { fromOwnStore }: Pick<RestoreOptions, "fromOwnStore">,
): void {
  if (signature !== undefined || fromOwnStore === true) return;
  if (!calls.some(({ decision, output }) => decision?.approved && !output)) return;
  throw new RestoreError(
    "The saved response is not signed, and holds the approval of a write that has not run. Save it with response.save({ secret }) or, if it never left your own store, give llm.restore { fromOwnStore: true }.",
  );
}

/** Only the tools that were offered then are offered now, however many are given. */
function matchTools(
  form: SavedResponse,
  { tools, acceptToolChanges }: Pick<RestoreOptions, "tools" | "acceptToolChanges">,
): { offered: Tool[]; changed: Set<string> } {
  const given = new Map(new Toolkit(tools).tools.map((tool) => [tool.name, tool]));
  const stale = form.tools.filter(
    ({ name, schema }) => !given.has(name) || schemaHash(given.get(name)!.parameters) !== schema,
  );
  if (stale.length > 0 && !acceptToolChanges) {
    const faults = stale.map(
      ({ name }) => `"${name}" ${given.has(name) ? "has other parameters now" : "is missing"}`,
    );
    throw new RestoreError(
      `The saved response's tools do not match: ${faults.join(", ")}. Give llm.restore the same tools, or set acceptToolChanges: true.`,
    );
  }
  return {
    offered: form.tools.flatMap(({ name }) => given.get(name) ?? []),
    changed: new Set(stale.map(({ name }) => name)),
  };
}

function rebuild(
  form: SavedResponse,
  formattingMode: FormattingMode | undefined,
): {
  model: Model;
  limits: Conversation["limits"];
  turn: Turn;
} {
  try {
    const messages = toMessages(form.messages as Message[], { mayEndInCalls: true });
    const message = messages.at(-1)!;
    if (message.role !== "assistant") throw new Error("its last message is not a reply");
    const limits = Object.fromEntries(
      Object.entries(form.limits).map(([name, value]) => [name, value ?? Infinity]),
    );
    const { toolChoice, toolRounds, totalUsage } = form;
    return {
      model: new Model(form.model.id, form.model.params),
      limits: withLimits(DEFAULT_LIMITS, limits),
      turn: {
        earlier: messages.slice(0, -1),
        reply: { ...form.reply, message, raw: null, formattingMode },
        toolChoice,
        toolRounds,
        totalUsage,
        retryFailures: [],
      },
    };
  } catch (cause) {
    throw damaged(messageOf(cause), { cause });
  }
}

function loadCalls(
  { calls, copyId }: SavedResponse,
  round: Round,
  changedTools: ReadonlySet<string>,
): void {
  const { states } = round;
  round.copyId = copyId;
  if (
    calls.length !== states.length ||
    new Set(states.map(({ toolCall }) => toolCall.id)).size !== states.length
  ) {
    throw damaged("its calls do not match its last reply");
  }
  for (const [position, state] of states.entries()) {
    const { decision, shown, output } = calls[position]!;
    if (output && output.id !== state.toolCall.id)
      throw damaged(`an output does not answer call ${state.toolCall.id}`);
    state.output = output && new ToolOutput(output);
    // An approval holds only for the very call that was approved. A denial always holds.
    const isUnchanged = ({ call }: { call: string }): boolean =>
      call === callHash(state.toolCall) && !changedTools.has(state.toolCall.name);
    if (shown && isUnchanged(shown)) state.shown = shown.args;
    if (decision && (isUnchanged(decision) || !decision.approved))
      state.decision = { approved: decision.approved, reason: decision.reason };
  }
}
