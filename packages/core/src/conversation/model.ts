// oxlint-disable typescript/unbound-method -- Methods are only named here, for aliases and stack traces.
import { Environment } from "../environment/environment";
import { originOf } from "../environment/host";
import { checkOptions, splitOptions, UsageError } from "../errors";
import { toFormat } from "../formats/format";
import type { Content, UserContent } from "../messages/message";
import { PARAM_RULES, type Params, type Provider, THINKING_RULES } from "../providers/provider";
import type { AnyFunction } from "../tools/function-tool";
import { BaseResponse } from "./base-response";
import { firstRequest } from "./conversation";
import { INHERIT_RETRIES, REPLACED_BY, TURN, WITH_SETTINGS } from "./keys";
import { REQUEST_RULES, type RequestOptions, type ResumeOptions } from "./options";
import { PLAIN, type Response } from "./response";
import { type ResponseKind, resume } from "./resume";
import { RETRY_RULES, type RetryConfig, type RetryOptions, toRetryConfig } from "./retry";
import { STREAMED, type StreamResponse } from "./streaming/stream-response";
import type { Outgoing } from "./turn";

/** A model, or its id, such as `"openai/gpt-5-mini"`. */
export type ModelLike = Model | string;

export type ModelSettings = Pick<Model, "modelId" | "params">;

/** The conversation that `model.resume` goes on with, and what it sends next. */
export interface Resumption<Answer = unknown> extends Omit<ResumeOptions, "model"> {
  response: Response<Answer> | StreamResponse<Answer>;
  content: UserContent;
}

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
    checkOptions(`Model "${modelId}"`, params, PARAM_RULES);
    if (params.thinking) {
      const thinking = { ...params.thinking, level: params.thinking.level ?? null };
      checkOptions(`The thinking of "${modelId}"`, thinking, THINKING_RULES);
    }
    this.modelId = modelId;
    this.params = Object.freeze({ ...params });
  }

  /** The provider that a request would go to now. */
  get provider(): Provider {
    return new Environment(originOf()).routeFor(this.modelId).provider;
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
    return PLAIN.send<Answer>(this.#outgoing(content, options, Model.prototype.call));
  }

  /** Sends a prompt, and returns the first response as soon as it starts. */
  async stream<Answer = unknown, Deps = unknown>(
    content: Content,
    options: RequestOptions<Deps, Answer> = {},
  ): Promise<StreamResponse<Answer>> {
    return STREAMED.send<Answer>(this.#outgoing(content, options, Model.prototype.stream));
  }

  /** Goes on with any response's conversation on this model, with the same tools and format. */
  async resume<Answer>(resumption: Resumption<Answer>): Promise<Response<Answer>> {
    return this.#resume(resumption, PLAIN) as Promise<Response<Answer>>;
  }

  /** As `resume`, but streams the reply. */
  async resumeStream<Answer>(resumption: Resumption<Answer>): Promise<StreamResponse<Answer>> {
    return this.#resume(resumption, STREAMED) as Promise<StreamResponse<Answer>>;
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

  /** The model that takes this one's place. It keeps the retry settings, unless it has its own. */
  [REPLACED_BY](next: ModelLike): Model {
    const model = toModel(next);
    return model.retryConfig ? model : model[INHERIT_RETRIES](this.retryConfig);
  }

  [INHERIT_RETRIES](retryConfig: RetryConfig | undefined): Model {
    return withRetry(this, retryConfig);
  }

  /** Another id and params, as of a fallback or from middleware, with the same retry settings. */
  [WITH_SETTINGS]({ modelId, params }: ModelSettings, retryConfig = this.retryConfig): Model {
    return Object.assign(new Model(modelId), { params: Object.freeze({ ...params }), retryConfig });
  }

  #outgoing<Deps>(content: Content, options: RequestOptions<Deps>, entry: AnyFunction): Outgoing {
    checkOptions("Model.call()", options, REQUEST_RULES);
    const given = options.format
      ? { ...options, format: toFormat(options.format, entry) }
      : options;
    return firstRequest(this, content, given as RequestOptions);
  }

  #resume({ response, content, ...options }: Resumption, kind: ResponseKind): Promise<unknown> {
    if (response instanceof BaseResponse)
      return resume(response[TURN], [content, { ...options, model: this }], kind);
    throw new UsageError(
      "model.resume() was given no response. Write model.resume({ response, content }), and await the call first.",
    );
  }
}

export function toModel(model: ModelLike, params: Params = {}): Model {
  if (!(model instanceof Model)) return new Model(model, params);
  if (Object.keys(params).length === 0) return model;
  return withRetry(new Model(model.modelId, { ...model.params, ...params }), model.retryConfig);
}

export function withRetry(model: Model, retryConfig: RetryConfig | undefined): Model {
  return retryConfig ? model[WITH_SETTINGS](model, retryConfig) : model;
}

/** A model whose requests, and those of its responses, are retried as given. */
export function retryModel(model: ModelLike, options: RetryOptions & Params = {}): Model {
  const [retry, params] = splitOptions(options, RETRY_RULES);
  return withRetry(toModel(model, params), toRetryConfig(retry));
}
