import { checkTimeout, type Signals, UsageError } from "../errors";
import type { Format } from "../formats/format";
import type { Chunk, Usage } from "../messages/chunks";
import type { Message, ToolChoice, UserContent } from "../messages/message";
import { type Context, signalOf } from "../tools/context";
import type { LimitOptions, Limits } from "../tools/limits";
import type { Policy } from "../tools/policy";
import type { Offered } from "../tools/round";
import { offeredBy, type Toolkit, type Tools } from "../tools/toolkit";
import type { Accumulator, Reply } from "./accumulator";
import { currentOverride } from "./model-override";

/** Options of a request. Those of a run's first request hold for the whole run, except `toolChoice`. */
export interface SendOptions {
  /** Whether the model must call a tool, must not, or must call one in particular. */
  toolChoice?: ToolChoice | undefined;
  /** Stops the requests and tools. */
  signal?: AbortSignal | undefined;
  /** How long each request may take. Defaults to the provider's limit, which is 600,000. */
  timeoutMs?: number | undefined;
}

export const SEND_OPTIONS = ["toolChoice", "signal", "timeoutMs"];

/** What `response.resume` takes besides its content. */
export interface ResumeOptions extends SendOptions, LimitOptions {
  /** Replaces the tools, from this request on. */
  tools?: Tools | undefined;
  /** Replaces the context, from this request on. */
  ctx?: Context | undefined;
  /** Moves the conversation to another `Model` or model id, at any provider. */
  model?: ModelRef | string | undefined;
}

export type ResumeArguments =
  | [content: UserContent, options?: ResumeOptions]
  | [ctx: Context, content: UserContent, options?: ResumeOptions];

export const SCRIPTED = Symbol("scripted");

/** What a response needs to know of a `Model`. */
export interface ModelRef {
  readonly [SCRIPTED]?: true;
  readonly modelId: string;
  readonly params: object;
  readonly retryConfig?: object | undefined;
}

/** A `Model`. The models layer, which this one may not import, declares the rest of it. */
export interface ModelHandle extends ModelRef {}

/** A try that failed, and was followed by another or was the last. */
export interface RetryFailure {
  readonly model: ModelRef;
  readonly exception: Error;
}

/** What one response hands on to the next. */
export interface Conversation extends Policy {
  readonly model: ModelRef;
  readonly toolkit: Toolkit;
  readonly format: Format | undefined;
  readonly limits: Readonly<Limits>;
  /** How many of `middleware` the call itself listed. The rest are its host's. */
  readonly ownMiddleware: number;
  readonly send: (outgoing: Outgoing, sink: Sink | undefined) => Promise<Sent>;
  readonly toModel: (model: ModelRef) => ModelHandle;
}

/** A request about to be sent, with the counts that led up to it. */
export interface Outgoing extends Pick<Turn, "toolRounds" | "totalUsage"> {
  readonly conversation: Conversation;
  readonly messages: readonly Message[];
  readonly options: SendOptions;
}

export interface Sent {
  readonly reply: Reply;
  /** The model to go on with, which a fallback changes. */
  readonly model: ModelRef;
  readonly retryFailures: readonly RetryFailure[];
}

/** Where a streamed request's chunks go. */
export interface Sink {
  readonly hasContent: boolean;
  begin(accumulator: Accumulator): void;
  add(chunk: Chunk): Promise<void> | undefined;
  /** Discards what has come, since the request is to be sent again. */
  restart(failure: RetryFailure): void;
}

/** The tokens of every request of a run so far. */
export type TotalUsage = Omit<Usage, "raw" | "providerToolUsage">;

/** One request and its reply, with the counts that led up to it. */
export interface Turn {
  readonly earlier: readonly Message[];
  readonly reply: Reply;
  readonly toolChoice: ToolChoice | undefined;
  readonly toolRounds: number;
  readonly totalUsage: TotalUsage;
  readonly retryFailures: readonly RetryFailure[];
}

export const NO_USAGE: TotalUsage = {
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  reasoningTokens: 0,
  totalTokens: 0,
};

const USAGE_KEYS = Object.keys(NO_USAGE) as (keyof TotalUsage)[];

/** All that can stop a request. */
export function signalsOf({ conversation, options }: Outgoing): Signals {
  return [options.signal, conversation.bounds.signal, signalOf(conversation.ctx)];
}

/** @param signal Stands for all of the request's signals. */
export async function takeTurn(
  outgoing: Outgoing,
  signal: AbortSignal | undefined,
  sink?: Sink,
): Promise<{ conversation: Conversation; turn: Turn }> {
  const { conversation, messages: earlier, options, toolRounds } = outgoing;
  checkTimeout("The request", options.timeoutMs);
  const toolChoice =
    options.toolChoice === undefined
      ? undefined
      : checkToolChoice(options.toolChoice, conversation.toolkit);
  const { timeoutMs = conversation.bounds.timeoutMs } = options;
  const { reply, model, retryFailures } = await conversation.send(
    { ...outgoing, options: { toolChoice, signal, timeoutMs } },
    sink,
  );
  const totalUsage = { ...outgoing.totalUsage };
  for (const key of USAGE_KEYS) totalUsage[key] += reply.usage?.[key] ?? 0;
  return {
    conversation: model === conversation.model ? conversation : { ...conversation, model },
    turn: { earlier, reply, toolChoice, toolRounds, totalUsage, retryFailures },
  };
}

function checkToolChoice(choice: ToolChoice, toolkit: Toolkit): ToolChoice {
  const offered = offeredBy(toolkit);
  if (
    choice === "auto" ||
    choice === "none" ||
    (choice === "required" && offered.size + toolkit.providerTools.length > 0)
  )
    return choice;
  if (typeof choice !== "string" && offered.has(choice.name)) return { name: choice.name };
  throw new UsageError(
    `toolChoice ${JSON.stringify(typeof choice === "string" ? choice : choice.name)} cannot be met. Give "auto", "none", ` +
      `"required" or { name }, with one of the offered tools: ${[...offered.keys()].join(", ") || "none"}.`,
  );
}

/** A model that ignores `toolChoice` does not get to run what it ruled out. */
export function allowedTools(toolkit: Toolkit, choice: ToolChoice | undefined): Offered {
  const offered = offeredBy(toolkit);
  if (choice === "none") return new Map();
  return typeof choice === "object"
    ? new Map([...offered].filter(([name]) => name === choice.name))
    : offered;
}

/** The model that a conversation's next request goes to, unless it names one. */
export function nextModel({ model }: Conversation): ModelRef {
  const override = currentOverride();
  return override ? movedTo(override, model) : model;
}

/** The model that a conversation moves to. It keeps the retry settings, unless it has its own. */
export function movedTo(next: ModelRef | string, previous: ModelRef): ModelRef {
  const model: ModelRef = typeof next === "string" ? { modelId: next, params: {} } : next;
  const { modelId, params } = model;
  return { modelId, params, retryConfig: retryConfigOf(model, previous.retryConfig) };
}

/** The retry settings of a model that takes another's place. */
export function retryConfigOf<Config extends object>(
  model: ModelRef,
  inherited: Config | undefined,
): Config | undefined {
  if (model.retryConfig) return model.retryConfig as Config;
  if (!inherited || !model[SCRIPTED]) return inherited;
  // A scripted outage must not end in a request to a real provider.
  const { fallbackModels } = inherited as { fallbackModels: readonly ModelRef[] };
  return {
    ...inherited,
    fallbackModels: fallbackModels.map((each) => (each[SCRIPTED] ? each : model)),
  };
}
