// oxlint-disable typescript/unbound-method -- Methods are only named here, for aliases and stack traces.
import { refuseUnknownOptions, UsageError } from "../errors";
import { type FormatSpec, toFormat } from "../formats/format";
import { toMessages } from "../messages/conversation";
import type { Content, UserContent } from "../messages/message";
import { PARAM_NAMES, type Params, type Provider, THINKING_LEVELS } from "../providers/provider";
import { routeFor } from "../providers/registry";
import {
  type ModelRef,
  NO_USAGE,
  type Outgoing,
  type ResumeOptions,
  SEND_OPTIONS,
  type SendOptions,
} from "../responses/conversation";
import { ReplyView } from "../responses/reply-view";
import { request, type Response, resumeFrom } from "../responses/response";
import {
  openStream,
  settled,
  streamFrom,
  type StreamResponse,
} from "../responses/streaming/stream-response";
import type { Context } from "../tools/context";
import { unknownWritesIn } from "../tools/dispatch";
import type { AnyFunction } from "../tools/function-tool";
import { LIMIT_NAMES, type LimitOptions } from "../tools/limits";
import type { Authorize, ToolRequest } from "../tools/policy";
import type { Tools } from "../tools/toolkit";
import { originOf } from "./host";
import type { Middleware } from "./middleware";
import { RETRY_OPTIONS, type RetryConfig, type RetryOptions, toRetryConfig } from "./retry";
import { newConversation } from "./send";

/** A model, or its id, such as `"openai/gpt-5-mini"`. */
export type ModelLike = Model | string;

declare module "../responses/conversation" {
  interface ModelHandle extends Model {
    readonly params: Readonly<Params>;
    readonly retryConfig?: RetryConfig | undefined;
  }
}

/** What one call can be given besides its content. */
export interface RequestOptions<Deps = unknown, Answer = unknown>
  extends SendOptions, LimitOptions {
  /** The shape of the answer, which `parse()` gives: a class, `llm.format<T>()` or a Standard Schema. */
  format?: FormatSpec<Answer> | null | undefined;
  /** What the model may call. Nothing is offered unless it is listed here. */
  tools?: Tools | undefined;
  /** Reaches tools that take an `llm.Context`, and never the model. */
  ctx?: Context<Deps> | undefined;
  /** Decides on every tool call of the conversation, before the tool's own `authorize`. */
  authorize?: Authorize<ToolRequest<Record<string, unknown>, Context<Deps>>> | undefined;
  /** Wraps the requests and tool runs of this call and of the responses that follow it. */
  middleware?: readonly Middleware[] | undefined;
}

/** The conversation that `model.resume` goes on with, and what it sends next. */
export interface Resumption<Answer = unknown> extends Omit<ResumeOptions, "model"> {
  response: Response<Answer> | StreamResponse<Answer>;
  content: UserContent;
}

export const REQUEST_OPTIONS = [
  "tools",
  "format",
  "ctx",
  "authorize",
  "middleware",
  ...SEND_OPTIONS,
  ...LIMIT_NAMES,
];

/** A model with its params. Its provider is looked up for each request. */
export class Model {
  /** Such as `openai/gpt-5-mini`. */
  readonly modelId: string;
  /** Sampling, length and thinking settings, sent with each request. */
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
    refuseUnknownOptions(`The thinking of "${modelId}"`, params.thinking ?? {}, [
      "level",
      "includeThoughts",
      "encodeThoughtsAsText",
    ]);
    if (params.thinking && !THINKING_LEVELS.includes(params.thinking.level)) {
      throw new UsageError(
        `Model "${modelId}" has no valid thinking.level. Use one of: ${THINKING_LEVELS.join(", ")}.`,
      );
    }
    this.modelId = modelId;
    this.params = Object.freeze({ ...params });
  }

  /** The provider that a request would go to now. */
  get provider(): Provider {
    return routeFor(this.modelId, originOf().host?.providers).provider;
  }

  /** The id of that provider, such as `openai`. */
  get providerId(): string {
    return this.provider.id;
  }

  /** Sends a prompt, and returns the model's first response. */
  async call<Answer = unknown, Deps = unknown>(
    content: Content,
    options: RequestOptions<Deps, Answer> = {},
  ): Promise<Response<Answer>> {
    return request(this.#outgoing(content, options, Model.prototype.call));
  }

  /** Sends a prompt, and returns the first response as soon as it starts. */
  async stream<Answer = unknown, Deps = unknown>(
    content: Content,
    options: RequestOptions<Deps, Answer> = {},
  ): Promise<StreamResponse<Answer>> {
    return openStream(this.#outgoing(content, options, Model.prototype.stream));
  }

  /** Goes on with any response's conversation on this model, with the same tools and format. */
  async resume<Answer>({
    response,
    content,
    ...options
  }: Resumption<Answer>): Promise<Response<Answer>> {
    return resumeFrom(await resumable(response), [content, { ...options, model: this }]);
  }

  /** As `resume`, but streams the reply. */
  async resumeStream<Answer>({
    response,
    content,
    ...options
  }: Resumption<Answer>): Promise<StreamResponse<Answer>> {
    return streamFrom(await resumable(response), [content, { ...options, model: this }]);
  }

  /** Python's name for `call` with a `ctx`. */
  get contextCall(): Model["call"] {
    return this.call;
  }

  /** Python's name for `stream` with a `ctx`. */
  get contextStream(): Model["stream"] {
    return this.stream;
  }

  /** Python's name for `resume` with a `ctx`. */
  get contextResume(): Model["resume"] {
    return this.resume;
  }

  /** Python's name for `resumeStream` with a `ctx`. */
  get contextResumeStream(): Model["resumeStream"] {
    return this.resumeStream;
  }

  #outgoing<Deps>(content: Content, options: RequestOptions<Deps>, entry: AnyFunction): Outgoing {
    refuseUnknownOptions("Model.call()", options, REQUEST_OPTIONS);
    const format = toFormat(options.format, entry);
    return {
      conversation: newConversation(this, options, format, unknownWritesIn(content)),
      messages: toMessages(content),
      options,
      toolRounds: 0,
      totalUsage: NO_USAGE,
    };
  }
}

function resumable<Answer>(response: Resumption<Answer>["response"]): Promise<Response<Answer>> {
  if (response instanceof ReplyView) return settled(response);
  throw new UsageError(
    "model.resume() was given no response. Write model.resume({ response, content }), and await the call first.",
  );
}

export function modelOf({ modelId, params, retryConfig }: ModelRef): Model {
  return withRetry(new Model(modelId, params), retryConfig as RetryConfig | undefined);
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
