import { refuseUnknownOptions, UsageError } from "../errors";
import { toMessages } from "../messages/conversation";
import type { Content } from "../messages/message";
import { PARAM_NAMES, type Params } from "../providers/provider";
import { NO_USAGE, SEND_OPTIONS, type SendOptions, takeTurn } from "../responses/conversation";
import { openResponse, type Response } from "../responses/response";
import type { Context } from "../tools/context";
import { LIMIT_NAMES, type LimitOptions } from "../tools/limits";
import type { Authorize, ToolRequest } from "../tools/policy";
import type { Tools } from "../tools/toolkit";
import type { Middleware } from "./middleware";
import { newConversation } from "./send";

/** A model, or its id, such as `"openai/gpt-5-mini"`. */
export type ModelLike = Model | string;

export interface RequestOptions<Deps = unknown> extends SendOptions, LimitOptions {
  /** What the model may call. Nothing is offered unless it is listed here. */
  tools?: Tools | undefined;
  /** Reaches tools that take an `llm.Context`, and never the model. */
  ctx?: Context<Deps> | undefined;
  /** Decides on every tool call of the conversation, before the tool's own `authorize`. */
  authorize?: Authorize<ToolRequest<Record<string, unknown>, Context<Deps>>> | undefined;
  /** Wraps the requests and tool runs of this call and of the responses that follow it. */
  middleware?: readonly Middleware[] | undefined;
}

export const REQUEST_OPTIONS = [
  "tools",
  "ctx",
  "authorize",
  "middleware",
  ...SEND_OPTIONS,
  ...LIMIT_NAMES,
];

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
  async call<Deps = unknown>(
    content: Content,
    options: RequestOptions<Deps> = {},
  ): Promise<Response> {
    refuseUnknownOptions("Model.call()", options, REQUEST_OPTIONS);
    const conversation = newConversation(this, options);
    const turn = await takeTurn(conversation, toMessages(content), options, {
      toolRounds: 0,
      totalUsage: NO_USAGE,
    });
    return openResponse(conversation, turn, options.signal);
  }
}

export function toModel(model: ModelLike, params: Params = {}): Model {
  if (!(model instanceof Model)) return new Model(model, params);
  return Object.keys(params).length === 0
    ? model
    : new Model(model.modelId, { ...model.params, ...params });
}
