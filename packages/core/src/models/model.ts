import { refuseUnknownOptions, UsageError } from "../errors";
import { toMessages } from "../messages/conversation";
import type { Content } from "../messages/message";
import { PARAM_NAMES, type Params, THINKING_LEVELS } from "../providers/provider";
import { NO_USAGE, type Outgoing, SEND_OPTIONS, type SendOptions } from "../responses/conversation";
import { request, type Response } from "../responses/response";
import { openStream, type StreamResponse } from "../responses/streaming/stream-response";
import type { Context } from "../tools/context";
import { LIMIT_NAMES, type LimitOptions } from "../tools/limits";
import type { Authorize, ToolRequest } from "../tools/policy";
import type { Tools } from "../tools/toolkit";
import type { Middleware } from "./middleware";
import { RETRY_OPTIONS, type RetryConfig, type RetryOptions, toRetryConfig } from "./retry";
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
  /** Set on a model from `llm.retryModel`. */
  readonly retryConfig?: RetryConfig | undefined;

  constructor(modelId: string, params: Params = {}) {
    if (typeof modelId !== "string" || !/^[^/]+\/./.test(modelId)) {
      throw new UsageError(
        `${typeof modelId === "string" ? JSON.stringify(modelId) : `A value of type ${typeof modelId}`} ` +
          'is not a model id. Write provider/model, such as "openai/gpt-5-mini".',
      );
    }
    refuseUnknownOptions(`Model "${modelId}"`, params, PARAM_NAMES);
    if (params.thinking && !THINKING_LEVELS.includes(params.thinking.level)) {
      throw new UsageError(
        `Model "${modelId}" has no valid thinking.level. Use one of: ${THINKING_LEVELS.join(", ")}.`,
      );
    }
    this.modelId = modelId;
    this.params = Object.freeze({ ...params });
  }

  /** Sends a prompt, and returns the model's first response. */
  async call<Deps = unknown>(
    content: Content,
    options: RequestOptions<Deps> = {},
  ): Promise<Response> {
    return request(this.#outgoing(content, options));
  }

  /** Sends a prompt, and returns the first response as soon as it starts. */
  async stream<Deps = unknown>(
    content: Content,
    options: RequestOptions<Deps> = {},
  ): Promise<StreamResponse> {
    return openStream(this.#outgoing(content, options));
  }

  #outgoing<Deps>(content: Content, options: RequestOptions<Deps>): Outgoing {
    refuseUnknownOptions("Model.call()", options, REQUEST_OPTIONS);
    return {
      conversation: newConversation(this, options),
      messages: toMessages(content),
      options,
      toolRounds: 0,
      totalUsage: NO_USAGE,
    };
  }
}

export function toModel(model: ModelLike, params: Params = {}): Model {
  if (!(model instanceof Model)) return new Model(model, params);
  if (Object.keys(params).length === 0) return model;
  return withRetry(new Model(model.modelId, { ...model.params, ...params }), model.retryConfig);
}

export function withRetry(model: Model, retryConfig: RetryConfig | undefined): Model {
  return retryConfig
    ? Object.assign(new Model(model.modelId, model.params), { retryConfig })
    : model;
}

/** A model whose requests, and those of its responses, are retried as given. */
export function retryModel(model: ModelLike, options: RetryOptions & Params = {}): Model {
  const entries = Object.entries(options);
  const part = (isRetry: boolean): object =>
    Object.fromEntries(entries.filter(([name]) => RETRY_OPTIONS.includes(name) === isRetry));
  return withRetry(toModel(model, part(false)), toRetryConfig(part(true)));
}
