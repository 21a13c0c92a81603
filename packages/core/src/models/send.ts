import { AbortError, untilAborted } from "../errors";
import type { Message } from "../messages/message";
import { trim } from "../messages/trim";
import type { ToolSpec } from "../providers/provider";
import { routeFor } from "../providers/registry";
import { Accumulator, type Reply } from "../responses/accumulator";
import type { Conversation, SendOptions } from "../responses/conversation";
import { signalOf } from "../tools/context";
import { DEFAULT_LIMITS, withLimits } from "../tools/limits";
import type { Authorize } from "../tools/policy";
import { definitionOf } from "../tools/tool";
import { Toolkit } from "../tools/toolkit";
import { checkMiddleware, type Middleware, type ModelRequest, requestSeam } from "./middleware";
import type { Model, RequestOptions } from "./model";

export function newConversation<Deps>(model: Model, options: RequestOptions<Deps>): Conversation {
  const { tools, ctx, authorize, middleware = [] } = options;
  return {
    model,
    toolkit: tools instanceof Toolkit ? tools : new Toolkit(tools),
    ctx,
    authorize: authorize as Authorize | undefined,
    middleware: middleware.map(checkMiddleware),
    limits: withLimits(DEFAULT_LIMITS, options),
    send,
  };
}

async function send(
  { model, toolkit, ctx, middleware, limits }: Conversation,
  history: readonly Message[],
  options: SendOptions,
): Promise<Reply> {
  const offered = toolkit.tools.map(definitionOf);
  const preparing = offered.flatMap((definition) => definition.prepare() ?? []);
  if (preparing.length > 0) await Promise.all(preparing);

  const signal = signalOf(options.signal, ctx);
  if (signal?.aborted) throw new AbortError(signal);
  const { modelId, params } = model;
  const messages = limits.maxMessages < history.length ? trim(history, limits) : history;
  const layers = (middleware as readonly Middleware[]).flatMap(({ request }) => request ?? []);
  const request: ModelRequest = { ...options, modelId, params, messages, toolkit, ctx, signal };
  const reply = requestSeam.run(request, layers, (changed) => sendToProvider(changed, offered));
  // Middleware may be waiting on something that does not heed the signal.
  return untilAborted(reply, signal, () => Promise.reject(new AbortError(signal!)));
}

async function sendToProvider(
  { modelId, params, messages, toolChoice, signal, timeoutMs }: ModelRequest,
  tools: readonly ToolSpec[],
): Promise<Reply> {
  const route = routeFor(modelId);
  const provider = await route.provider();
  const accumulator = new Accumulator();
  const request = {
    modelId,
    modelName: route.modelName,
    params,
    messages,
    tools,
    toolChoice,
    signal,
    timeoutMs,
  };
  await provider.send(request, (chunk) => accumulator.add(chunk));
  return accumulator.finish(route.providerId, modelId);
}
