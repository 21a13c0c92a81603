import { AbortError, untilAborted } from "../errors";
import type { Format } from "../formats/format";
import type { Chunk } from "../messages/chunks";
import { trim } from "../messages/trim";
import type { Params, ProviderRequest, ToolSpec } from "../providers/provider";
import { routeFor } from "../providers/registry";
import { Accumulator, type Reply } from "../responses/accumulator";
import type {
  Conversation,
  ModelRef,
  Outgoing,
  RetryFailure,
  Sent,
  Sink,
} from "../responses/conversation";
import { cluesOf, type Origin } from "../tools/host";
import { DEFAULT_LIMITS, withLimits } from "../tools/limits";
import type { Authorize } from "../tools/policy";
import { RunBounds } from "../tools/run-bounds";
import { isThenable } from "../tools/run-scope";
import { definitionOf } from "../tools/tool";
import { offeredBy, type Toolkit, toolkitOf } from "../tools/toolkit";
import { answerAsText, prepareFormat, sendFormatted } from "./formatting";
import { type Host, ORIGIN, originOf } from "./host";
import { checkMiddleware, type Middleware, type ModelRequest, requestSeam } from "./middleware";
import { modelOf, type RequestOptions } from "./model";
import { withRetries } from "./retry";

export function newConversation<Deps>(
  model: ModelRef,
  options: RequestOptions<Deps>,
  format: Format | undefined,
  unknownWrites: Conversation["unknownWrites"],
): Conversation {
  const { tools, ctx, signal, authorize, middleware = [] } = options;
  const origin = (options as { [ORIGIN]?: Origin<Host> })[ORIGIN] ?? originOf(cluesOf(ctx, signal));
  return {
    origin,
    model,
    toolkit: toolkitOf(tools),
    format,
    ctx,
    authorize: authorize as Authorize | undefined,
    middleware: [...(origin.host?.middleware ?? []), ...middleware].map(checkMiddleware),
    ownMiddleware: middleware.length,
    limits: withLimits(DEFAULT_LIMITS, options),
    bounds: new RunBounds(options),
    unknownWrites,
    send,
    toModel: modelOf,
  };
}

async function send(
  { conversation, messages: history, options }: Outgoing,
  sink: Sink | undefined,
): Promise<Sent> {
  const { toolkit, format, ctx, middleware, limits } = conversation;
  const origin: Origin<Host> = conversation.origin;
  const providers = origin.host?.providers;
  const prepared = readyTools.get(toolkit) ?? prepareTools(toolkit, origin);
  const tools = isThenable(prepared) ? await prepared : prepared;
  if (format) await prepareFormat(format);
  const { toolChoice, signal, timeoutMs } = options;
  if (signal?.aborted) throw new AbortError(signal);

  let { model } = conversation;
  const { modelId, params } = model;
  const messages = limits.maxMessages < history.length ? trim(history, limits) : history;
  const failures: RetryFailure[] = [];
  const layers = (middleware as readonly Middleware[])
    .map(({ request }) => request)
    .filter((layer) => layer !== undefined);
  const original: ModelRequest = {
    origin,
    modelId,
    params,
    messages,
    toolkit,
    format,
    ctx,
    toolChoice,
    signal,
    timeoutMs,
    stream: sink !== undefined,
    retryFailures: failures,
  };

  // Retries lie inside the middleware, which sees one request however many tries it takes.
  const pending = requestSeam.run(original, layers, async (request) => {
    const isUnchanged = request.modelId === modelId && request.params === params;
    const asked = isUnchanged
      ? conversation.model
      : { modelId: request.modelId, params: request.params, retryConfig: model.retryConfig };
    const [reply, answered] = await withRetries({
      model: asked,
      defaultRetries: () => routeFor(asked.modelId, providers).maxRetries,
      skipsWaits: ({ modelId: id }) => routeFor(id, providers).isScripted === true,
      signal: request.signal,
      sink,
      failures,
      attempt: (each) => sendToProvider(each, request, tools, conversation, sink),
    });
    if (isUnchanged) model = answered;
    return reply;
  });
  // Middleware may be waiting on something that does not heed the signal.
  const reply = await untilAborted(pending, signal, () => Promise.reject(new AbortError(signal!)));
  return { reply, model, retryFailures: failures };
}

const readyTools = new WeakMap<Toolkit, readonly ToolSpec[]>();

/** Finds the tools' classes, and fails if the host has no instance for one that was listed by its class. */
function prepareTools(
  toolkit: Toolkit,
  { host }: Origin,
): readonly ToolSpec[] | Promise<readonly ToolSpec[]> {
  const runnables = [...offeredBy(toolkit).values()];
  for (const tool of runnables) tool.factoryIn?.(host);
  const specs = Object.freeze(toolkit.tools.map(definitionOf));
  const preparing = specs.flatMap((definition) => definition.prepare() ?? []);
  if (preparing.length > 0) return Promise.all(preparing).then(() => specs);
  if (!runnables.some((tool) => "factoryIn" in tool)) readyTools.set(toolkit, specs);
  return specs;
}

function sendToProvider(
  model: ModelRef,
  { messages, toolChoice, signal, timeoutMs }: ModelRequest,
  tools: readonly ToolSpec[],
  { toolkit, format, origin }: Conversation,
  sink: Sink | undefined,
): Promise<Reply> {
  const { modelId } = model;
  const params: Params = model.params;
  const { provider, modelName, isScripted } = routeFor(
    modelId,
    (origin as Origin<Host>).host?.providers,
  );
  async function exchange(request: ProviderRequest): Promise<Reply> {
    const mode = request.format?.mode;
    const accumulator = new Accumulator(
      provider.id,
      modelId,
      modelName,
      // A script that has thoughts means them to be seen.
      params.thinking?.includeThoughts ?? isScripted ?? false,
      mode,
    );
    sink?.begin(accumulator);
    const emit = sink
      ? (chunk: Chunk): Promise<void> | undefined => sink.add(chunk)
      : (chunk: Chunk): undefined => void accumulator.add(chunk);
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
    stream: sink !== undefined,
    signal,
    timeoutMs,
  };
  return format ? sendFormatted(provider, request, format, exchange) : exchange(request);
}
