import { AbortError, refuseUnknownOptions, underSignals, UsageError } from "../errors";
import { finalTexts } from "../formats/drafts";
import { type Format, inMode } from "../formats/format";
import { withInstructions } from "../formats/instructions";
import { user } from "../messages/builders";
import type { FinishReason, Usage } from "../messages/chunks";
import type { AssistantPart, ToolCall } from "../messages/content";
import { checkAnswered } from "../messages/conversation";
import type { Message, UserContent } from "../messages/message";
import type { ToolOutput } from "../messages/tool-output";
import { MODEL_VIEW } from "../schema/to-json";
import type { PendingApproval } from "../tools/call-state";
import { Context, signalOf } from "../tools/context";
import { EXECUTE_OPTIONS, registerCalls } from "../tools/dispatch";
import { LIMIT_NAMES, type LimitOptions, type Limits, withLimits } from "../tools/limits";
import { type ExecuteOptions, reportLimit } from "../tools/policy";
import { Round } from "../tools/round";
import { RunBounds } from "../tools/run-bounds";
import { Toolkit, toolkitForRound } from "../tools/toolkit";
import { type Answered, openCallsError, readAnswer } from "./answer";
import {
  allowedTools,
  type Conversation,
  type Outgoing,
  type ResumeArguments,
  type ResumeOptions,
  type RetryFailure,
  SEND_OPTIONS,
  signalsOf,
  takeTurn,
  type TotalUsage,
  type Turn,
  movedTo,
  nextModel,
} from "./conversation";
import {
  ApprovalRequiredError,
  TokenBudgetError,
  ToolLoopLimitError,
  withResponse,
} from "./errors";
import { ANSWER, CONVERSATION, ReplyView } from "./reply-view";
import { type SavedResponse, toSaved } from "./saved-form";
import { sign } from "./signing";
import { BEFORE_ROUND, LOOP, type RunToolsOptions, ToolLoop } from "./tool-loop";
import { validate, type ValidateArguments } from "./validate";

const RESUME_OPTIONS = [...SEND_OPTIONS, ...LIMIT_NAMES, "tools", "ctx", "model"];

/** What the rest of core may do with a response, and its users may not. */
export let internals: {
  /** Makes a response, reads its answer, and finds which of its calls wait for approval. */
  open<Answer>(
    conversation: Conversation,
    turn: Turn,
    signal?: AbortSignal,
    load?: (round: Round) => void,
  ): Promise<Response<Answer>>;
  /** The request that `resume` would send. */
  next(response: Response, args: ResumeArguments): Outgoing;
  round(response: Response): Round;
};

/** @param previous The response that is being resumed, which an error then carries. */
export async function request<Answer>(
  outgoing: Outgoing,
  previous?: Response,
): Promise<Response<Answer>> {
  try {
    return await underSignals(signalsOf(outgoing), async (signal) => {
      const { conversation, turn } = await takeTurn(outgoing, signal);
      return await internals.open<Answer>(conversation, turn, signal);
    });
  } catch (error) {
    if (error instanceof AbortError) outgoing.conversation.bounds.stop();
    throw previous ? withResponse(error, previous) : error;
  }
}

/** What `resume` does, for a response that may have been streamed. */
export function resumeFrom<Answer>(
  previous: Response<Answer>,
  args: ResumeArguments,
): Promise<Response<Answer>> {
  try {
    return request(internals.next(previous, args), previous);
  } catch (error) {
    return Promise.reject(error);
  }
}

/** One reply of a model, with the conversation that led to it. Its messages never change. */
export class Response<Answer = unknown> extends ReplyView<Answer> {
  /** The whole conversation, with any formatting instructions and this reply. */
  readonly messages: readonly Message[];
  /** This reply's parts, in order. */
  readonly content: readonly AssistantPart[];
  /** The calls that the model proposes. Test its `length`: an empty array is truthy. */
  readonly toolCalls: readonly ToolCall[];
  /** Null for a normal ending, with or without tool calls. */
  readonly finishReason: FinishReason | null;
  /** This request's tokens, or null if the provider gave no figures. */
  readonly usage: Usage | null;
  /** The tokens of this request and of all that led to it. */
  readonly totalUsage: TotalUsage;
  /** Who answered, such as `openai`. */
  readonly providerId: string;
  /** The model that answered, such as `openai/gpt-5`. */
  readonly modelId: string;
  readonly format: Format<Answer> | null;

  #conversation: Conversation;
  readonly #turn: Turn;
  readonly #round: Round;
  #toolkit: Toolkit | undefined;
  #loop: ToolLoop<Response<Answer>> | undefined;
  #answered: Answered | undefined;

  static {
    internals = {
      async open(conversation, turn, signal, load): Promise<Response<never>> {
        const response = new Response<never>(conversation, turn);
        load?.(response.#round);
        const screening = response.#round.screenAll({ signal });
        if (screening) await screening;
        if (response.format && response.toolCalls.length === 0)
          response.#answered = await readAnswer(
            response,
            response.format,
            signal ?? signalOf(conversation.ctx),
          );
        return response;
      },
      next: (response, args): Outgoing => response.#next(args),
      round: (response): Round => response.#round,
    };
  }

  private constructor(conversation: Conversation, turn: Turn) {
    super();
    const { reply } = turn;
    const format = conversation.format as Format<Answer> | undefined;
    this.format = format ? inMode(format, reply.formattingMode) : null;
    this.messages = Object.freeze([...withInstructions(turn.earlier, this.format), reply.message]);
    this.content = reply.message.content;
    this.toolCalls = Object.freeze(this.content.filter((part) => part.type === "tool_call"));
    this.finishReason = reply.finishReason;
    this.usage = reply.usage;
    this.totalUsage = turn.totalUsage;
    this.providerId = reply.providerId;
    this.modelId = reply.modelId;
    this.#conversation = conversation;
    this.#turn = turn;
    const offered = allowedTools(conversation.toolkit, turn.toolChoice);
    this.#round = new Round(
      offered,
      conversation,
      this.toolCalls,
      reply.id,
      () => new ApprovalRequiredError(this),
    );
    registerCalls(this.toolCalls, this.#round);
  }

  /** The tools that were offered. */
  get toolkit(): Toolkit {
    return (this.#toolkit ??= toolkitForRound(this.#conversation.toolkit, this.#round));
  }

  /** The provider's reply, as parsed from JSON. Null once saved and loaded. */
  get raw(): unknown {
    return this.#turn.reply.raw;
  }

  /** The model's name at its provider, such as `gpt-5:responses`. */
  get providerModelName(): string {
    return this.#turn.reply.message.providerModelName ?? this.modelId.replace(/^[^/]*\//, "");
  }

  /** The tries that failed before this reply came. */
  get retryFailures(): readonly RetryFailure[] {
    return this.#turn.retryFailures;
  }

  get [LOOP](): ToolLoop<Response<Answer>> {
    return (this.#loop ??= new ToolLoop<Response<Answer>>(this));
  }

  protected get [CONVERSATION](): Conversation {
    return this.#conversation;
  }

  /** The writes that are valid and authorized, and still need `approve` or `deny`. */
  get pendingApprovals(): readonly PendingApproval[] {
    return this.#round.pendingApprovals;
  }

  /** Lets a call run with the arguments that it has. It is validated and authorized again then. */
  approve(id: string): void {
    this.#round.decide(id, { approved: true });
    this.#conversation.bounds.stop();
  }

  /** Keeps a call from running. The model is told the reason. */
  deny(id: string, reason?: string): void {
    this.#round.decide(id, { approved: false, reason });
    this.#conversation.bounds.stop();
  }

  /**
   * Checks and runs this reply's tool calls, each at most once. The outputs are in call order, and
   * a failure is an output with `error` set. Throws `ApprovalRequiredError` if a decision is missing.
   */
  async executeTools(options: ExecuteOptions | Context = {}): Promise<ToolOutput[]> {
    if (options instanceof Context) return this.#round.runAll({ ctx: options });
    refuseUnknownOptions("executeTools()", options, EXECUTE_OPTIONS);
    return this.#round.runAll(options);
  }

  /** Closes the calls that have not finished, and returns an output for every call, for `resume`. */
  cancelTools(reason = "it was cancelled."): ToolOutput[] {
    this.#conversation.bounds.stop();
    return this.#round.cancelAll(reason);
  }

  /** Sends tool outputs or new user content, and returns the next response. */
  resume(content: UserContent, options?: ResumeOptions): Promise<Response<Answer>>;
  /** As in Python, with the context first. */
  resume(ctx: Context, content: UserContent, options?: ResumeOptions): Promise<Response<Answer>>;
  resume(...args: unknown[]): Promise<Response<Answer>> {
    return resumeFrom(this, args as ResumeArguments);
  }

  /**
   * Gives the answer with the response that held it. Where it does not fit the format, the model is
   * told the faults and asked again. Throws the last `ParseError` once the retries are used up.
   */
  validate(...args: ValidateArguments): Promise<[answer: Answer, response: Response<Answer>]> {
    return validate<Answer, Response<Answer>>(this, this.#conversation.bounds, args);
  }

  /**
   * Repeats `executeTools` and `resume` until the model answers, and returns that response. After
   * a failure, calling it again goes on from where it stopped.
   */
  runTools(options: RunToolsOptions<Response<Answer>> = {}): Promise<Response<Answer>> {
    return this[LOOP].run(options, this.#conversation.bounds);
  }

  /** The saved form, which `llm.restore` loads. It has no keys, no `deps` and no exception text. */
  toJSON(): SavedResponse {
    // Loading this one would have the model redo the rounds that an unfinished runTools has made.
    const { reached } = this[LOOP];
    if (reached !== this && reached.toolCalls.length > 0) return reached.toJSON();
    return toSaved(this.#conversation, this.#turn, this.#round);
  }

  /** The saved form as text. With a `secret`, it is signed, so that `llm.restore` notices any change. */
  save(options: { secret?: string } = {}): string {
    refuseUnknownOptions("save()", options, ["secret"]);
    return JSON.stringify("secret" in options ? sign(this.toJSON(), options.secret) : this);
  }

  /** A tool that returns a response gives the model its answer, not its conversation. */
  [MODEL_VIEW](): string {
    if (this.toolCalls.length === 0)
      return finalTexts(this.content)
        .map(({ text }) => text)
        .join("\n");
    throw new UsageError(
      "It holds a response with open tool calls; return `await response.runTools()`.",
    );
  }

  protected [ANSWER](): Answer {
    if (this.toolCalls.length > 0) throw openCallsError(this);
    if (!this.#answered)
      throw new UsageError(
        "An output parser called parse() on the response that it is reading. Use response.text().",
      );
    if ("error" in this.#answered) throw this.#answered.error;
    return this.#answered.value as Answer;
  }

  [BEFORE_ROUND](options: LimitOptions): void {
    const limits = withLimits(this.#conversation.limits, options);
    this.#round.policy = this.#conversation = { ...this.#conversation, limits };
    this.#nextRound(limits);
  }

  #next(args: ResumeArguments): Outgoing {
    const [content, options = {}] =
      args[0] instanceof Context
        ? [args[1] as UserContent, { ...args[2], ctx: args[0] }]
        : (args as [UserContent, ResumeOptions?]);
    refuseUnknownOptions("resume()", options, RESUME_OPTIONS);
    const message = user(content);
    checkAnswered(this.messages.at(-1), message);
    if (message.content.length === 0) {
      throw new UsageError(
        "resume() was given nothing to send. If this is a tool loop, write " +
          "`while (response.toolCalls.length > 0)`: an empty array is truthy in JavaScript.",
      );
    }
    const { toolkit, ctx, limits, model, bounds } = this.#conversation;
    // Words beside outputs go on with the run, unless the app has stopped it first.
    const outputs = this.toolCalls.length;
    const startsRun = outputs === 0 || (message.content.length > outputs && bounds.hasStopped);
    if (!startsRun) bounds.admit(options.signal);
    const conversation: Conversation = {
      ...this.#conversation,
      model:
        options.model === undefined ? nextModel(this.#conversation) : movedTo(options.model, model),
      toolkit: options.tools ? new Toolkit(options.tools) : toolkit,
      ctx: options.ctx ?? ctx,
      limits: withLimits(limits, options),
      bounds: startsRun ? new RunBounds(options) : bounds,
      unknownWrites: this.#round.unknownWrites(),
    };
    const toolRounds = this.#nextRound(conversation.limits);
    return {
      conversation,
      messages: [...this.#turn.earlier, this.#turn.reply.message, message],
      options,
      toolRounds,
      totalUsage: this.totalUsage,
    };
  }

  /** The count of tool rounds after one more request. Throws if the limits allow none. */
  #nextRound({ maxToolRounds, maxTotalTokens }: Limits): number {
    const toolRounds = this.toolCalls.length > 0 ? this.#turn.toolRounds + 1 : 0;
    if (toolRounds > maxToolRounds)
      throw reportLimit(this.#conversation, new ToolLoopLimitError(this, maxToolRounds));
    const isSpent = !this.usage || this.totalUsage.totalTokens >= maxTotalTokens;
    if (isSpent && maxTotalTokens !== Infinity)
      throw reportLimit(this.#conversation, new TokenBudgetError(this, maxTotalTokens));
    return toolRounds;
  }
}
