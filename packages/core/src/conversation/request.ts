// One request, from top to bottom: tools, shortening, middleware, retries, format, provider, and then the reply.
import { compose } from "../environment/compose";
import { signalOf } from "../environment/context";
import type { ModelRequest } from "../environment/middleware";
import { AbortError, rejectOnAbort, ToolError, underSignals } from "../errors";
import { type AttemptScope, isThenable } from "../execution/attempt-scope";
import { trim } from "../messages/trim";
import type { Emit, ProviderRequest, ToolSpec } from "../providers/provider";
import type { Route } from "../providers/registry";
import { definitionOf } from "../tools/tool";
import { OFFERED, type Toolkit, toolkitOf } from "../tools/toolkit";
import { Accumulator, type Reply } from "./accumulator";
import type { Conversation } from "./conversation";
import { currentOverride } from "./current-override";
import { answerAsText, prepareFormat, sendFormatted } from "./formatting";
import { REPLACED_BY, WITH_SETTINGS } from "./keys";
import type { Model, ModelSettings } from "./model";
import { checkPriced } from "./money/budget";
import { chargeFor } from "./money/cost";
import type { Response } from "./response";
import { withRetries } from "./retry";
import { Shortener, shortens } from "./shortening/shortener";
import type { Turn } from "./turn";

/** Sends a turn's request, and resolves once the turn has its whole reply. */
export async function sendRequest(turn: Turn, previous: Response | undefined): Promise<void> {
  const { conversation, run, outgoing } = turn;
  const signals = [
    outgoing.options.signal,
    run.bounds.signal,
    signalOf(conversation.ctx),
    conversation.parent?.signal,
    turn.live?.controller.signal,
  ];
  turn.wasSent = true;
  run.moveTo(turn);
  try {
    await underSignals(signals, (signal) => exchange(turn, signal));
  } catch (error) {
    turn.fail(error, previous);
    throw error;
  }
}

async function exchange(turn: Turn, signal: AbortSignal | undefined): Promise<void> {
  const { conversation, run, outgoing } = turn;
  const { environment, model, toolkit, format, limits, summarizeWith } = conversation;
  if (conversation.parent) checkRoomInside(conversation.parent);
  checkPriced(turn, model.modelId);
  const summarizer = summarizeWith && model[REPLACED_BY](currentOverride() ?? summarizeWith);
  if (summarizer) checkPriced(turn, summarizer.modelId);
  const prepared = readyTools.get(toolkit) ?? prepareTools(conversation);
  const tools = isThenable(prepared) ? await prepared : prepared;
  if (format) await prepareFormat(format);
  if (signal?.aborted) throw new AbortError(signal);

  for (const execution of outgoing.unreported ?? []) run.toolEnded(execution, execution.output!);
  const readerCatchingUp = run.emit({ type: "reply_start", modelId: model.modelId });
  if (readerCatchingUp) await rejectOnAbort(readerCatchingUp, signal);
  const history = outgoing.messages;
  const request: ModelRequest = {
    origin: environment.origin,
    run: run.info,
    modelId: model.modelId,
    params: model.params,
    messages: limits.maxMessages < history.length ? trim(history, limits) : history,
    toolkit,
    format,
    ctx: conversation.ctx,
    toolChoice: turn.toolChoice,
    signal,
    timeoutMs: outgoing.options.timeoutMs ?? run.bounds.timeoutMs,
    stream: turn.live !== undefined,
    retryFailures: turn.retryFailures,
  };

  const reply = await (shortens(conversation)
    ? new Shortener(turn, tools, {
        reply: (messages) => ask(turn, turn, model, { ...request, messages }, tools),
        summary: summarizer
          ? (messages) => askForSummary(turn, summarizer, { ...request, messages })
          : undefined,
        signal,
      }).send()
    : ask(turn, turn, model, request, tools));
  const reading = turn.receive(reply, signal);
  if (reading) await reading;
  turn.complete();
}

/** Who is told how a request goes: its turn or, for a summary, nobody. */
type Receiver = Pick<Turn, "conversation" | "retryFailures" | "live" | "restart" | "amend">;

/** Sends a request through the middleware, and counts what it used for the turn. */
async function ask(
  turn: Turn,
  receiver: Receiver,
  model: Model,
  request: ModelRequest,
  tools: readonly ToolSpec[],
): Promise<Reply> {
  const { environment, prices } = turn.conversation;
  const replies: Reply[] = [];
  // Retries lie inside the middleware, which sees one request however many tries it takes.
  const replying = compose(
    environment.middleware,
    "request",
    request,
    async (changed: ModelRequest) => {
      const isSameModel = changed.modelId === model.modelId && changed.params === model.params;
      const asked = isSameModel ? model : model[WITH_SETTINGS](changed);
      const [reply, answered] = await withRetries(receiver, asked, changed.signal, (each, route) =>
        askProvider(receiver, route, each, changed, tools),
      );
      replies.push(reply);
      if (isSameModel && answered !== model) receiver.amend({ model: answered });
      return reply;
    },
  );
  const pay = (paid: Reply): void => turn.spend(paid.usage, [chargeFor(paid, prices)]);
  try {
    // Middleware may be waiting on something that does not heed the signal.
    const reply = await rejectOnAbort(replying, request.signal);
    if (replies.length < 2) pay(reply);
    else replies.forEach(pay);
    return reply;
  } catch (error) {
    // The replies that middleware dropped, or refused, were paid for too.
    replies.forEach(pay);
    throw error;
  }
}

const ignore = (): void => undefined;

/** It passes through the turn's middleware, so that a durable workflow records it. No reader or listener hears of it. */
function askForSummary(turn: Turn, model: Model, turnsRequest: ModelRequest): Promise<Reply> {
  const bare = { toolkit: toolkitOf(undefined), format: undefined };
  const conversation = { ...turn.conversation, ...bare };
  const receiver = {
    conversation,
    retryFailures: [],
    live: undefined,
    restart: ignore,
    amend: ignore,
  };
  const request: ModelRequest = {
    ...turnsRequest,
    ...bare,
    modelId: model.modelId,
    params: model.params,
    toolChoice: undefined,
    stream: false,
    retryFailures: receiver.retryFailures,
    purpose: "summary",
  };
  return ask(turn, receiver, model, request, []);
}

/** A run inside a tool is held to the depth and the budgets of every run around it. */
function checkRoomInside(parent: AttemptScope): void {
  if (parent.depthLeft < 1) {
    throw new ToolError(
      `Tool "${parent.execution.toolCall.name}" would nest runs deeper than maxDepth allows. Answer without it.`,
    );
  }
  for (let outer = parent.turn; outer; outer = outer.conversation.parent?.turn) outer.checkBudget();
}

const readyTools = new WeakMap<Toolkit, readonly ToolSpec[]>();

/** Finds the tools' classes, and fails if the host has no instance for one that was listed by its class. */
function prepareTools({
  toolkit,
  environment,
}: Conversation): readonly ToolSpec[] | Promise<readonly ToolSpec[]> {
  const runnables = [...toolkit[OFFERED].values()];
  for (const tool of runnables) tool.factoryIn?.(environment.origin.host);
  const specs = Object.freeze(toolkit.tools.map(definitionOf));
  const preparing = specs.flatMap((definition) => definition.prepare() ?? []);
  if (preparing.length > 0) return Promise.all(preparing).then(() => specs);
  if (!runnables.some((tool) => "factoryIn" in tool)) readyTools.set(toolkit, specs);
  return specs;
}

/** One try. The provider's chunks become a reply and, in a stream, go to the readers as they come. */
function askProvider(
  { conversation: { toolkit, format }, live }: Receiver,
  { provider, modelName, includeThoughts = false }: Route,
  { modelId, params }: ModelSettings,
  { messages, toolChoice, signal, timeoutMs }: ModelRequest,
  tools: readonly ToolSpec[],
): Promise<Reply> {
  async function send(request: ProviderRequest): Promise<Reply> {
    const mode = request.format?.mode;
    const keepsThoughts = params.thinking?.includeThoughts ?? includeThoughts;
    const accumulator = new Accumulator(provider.id, modelId, modelName, keepsThoughts, mode);
    live?.begin(accumulator);
    const emit: Emit = live ? (chunk) => live.add(chunk) : (chunk) => void accumulator.add(chunk);
    await provider.send(request, mode === "tool" ? answerAsText(emit) : emit);
    return accumulator.finish();
  }

  const request: ProviderRequest = {
    providerId: provider.id,
    modelId,
    modelName,
    params,
    messages,
    tools,
    webSearch: toolkit.providerTools.length > 0,
    toolChoice,
    format: undefined,
    stream: live !== undefined,
    signal,
    timeoutMs,
  };
  return format ? sendFormatted(provider, request, format, send) : send(request);
}
