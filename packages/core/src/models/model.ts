import { refuseUnknownOptions, UsageError } from "../errors";
import { toMessages } from "../messages/conversation";
import type { Content, Message } from "../messages/message";
import { PARAM_NAMES, type Params, type ToolSpec } from "../providers/provider";
import { routeFor } from "../providers/registry";
import { Accumulator, type Reply } from "../responses/accumulator";
import { type LoopOptions, type Response, startConversation } from "../responses/response";
import type { Context } from "../tools/context";
import { definitionOf } from "../tools/tool";
import { Toolkit, type Tools } from "../tools/toolkit";
import { checkMiddleware, type Middleware, type ModelRequest, requestSeam } from "./middleware";

/** A model, or its id, such as `"openai/gpt-5-mini"`. */
export type ModelLike = Model | string;

export interface RequestOptions extends LoopOptions {
  /** What the model may call. Nothing is offered unless it is listed here. */
  tools?: Tools | undefined;
  /** Reaches tools that take an `llm.Context`, and never the model. */
  ctx?: Context | undefined;
  /** Wraps the requests and tool runs of this call and of the responses that follow it. */
  middleware?: readonly Middleware[] | undefined;
}

export const REQUEST_OPTIONS = ["tools", "ctx", "middleware", "maxToolRounds"];

/** A model with its params. Its provider is looked up for each request. */
export class Model {
  readonly modelId: string;
  readonly params: Readonly<Params>;

  constructor(modelId: string, params: Params = {}) {
    if (typeof modelId !== "string" || !/^[^/]+\/./.test(modelId)) {
      throw new UsageError(
        `${typeof modelId === "string" ? JSON.stringify(modelId) : `A value of type ${typeof modelId}`} ` +
          'is not a model id. Write provider/model, such as "openai/gpt-5-mini".',
      );
    }
    refuseUnknownOptions(`Model "${modelId}"`, params, PARAM_NAMES);
    this.modelId = modelId;
    this.params = Object.freeze({ ...params });
  }

  /** Sends a prompt, and returns the model's first response. */
  async call(content: Content, options: RequestOptions = {}): Promise<Response> {
    refuseUnknownOptions("Model.call()", options, REQUEST_OPTIONS);
    const { modelId, params } = this;
    const { tools, ctx, middleware = [] } = options;
    middleware.forEach(checkMiddleware);
    const toolkit = new Toolkit(tools, {
      ctx,
      middleware: middleware.flatMap(({ tool }) => tool ?? []),
    });
    const offered = toolkit.tools.map(definitionOf);
    const preparing = offered.flatMap((definition) => definition.prepare() ?? []);
    if (preparing.length > 0) await Promise.all(preparing);
    const layers = middleware.flatMap(({ request }) => request ?? []);
    const send = (messages: readonly Message[]): Promise<Reply> =>
      requestSeam.run({ modelId, params, messages, toolkit }, layers, (request) =>
        sendToProvider(request, offered),
      );
    return startConversation({ toolkit, send }, toMessages(content), options);
  }
}

export function toModel(model: ModelLike, params: Params = {}): Model {
  if (!(model instanceof Model)) return new Model(model, params);
  return Object.keys(params).length === 0
    ? model
    : new Model(model.modelId, { ...model.params, ...params });
}

async function sendToProvider(
  { modelId, params, messages }: ModelRequest,
  tools: readonly ToolSpec[],
): Promise<Reply> {
  const route = routeFor(modelId);
  const provider = await route.provider();
  const accumulator = new Accumulator();
  const request = { modelId, modelName: route.modelName, params, messages, tools };
  await provider.send(request, (chunk) => accumulator.add(chunk));
  return accumulator.finish(route.providerId, modelId);
}
