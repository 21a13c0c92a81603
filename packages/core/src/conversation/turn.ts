import { signalOf } from "../environment/context";
import {
  AbortError,
  type LLMError,
  TokenBudgetError,
  ToolLoopLimitError,
  withResponse,
} from "../errors";
import { registerCalls } from "../execution/dispatch";
import { Round } from "../execution/round";
import type { ToolExecution } from "../execution/tool-execution";
import { type Bill, type Charge, UNKNOWN_CHARGES, withCharges } from "../messages/bill";
import { chunksOf } from "../messages/chunks";
import type { Message, ToolChoice } from "../messages/message";
import { addUsage, NO_USAGE, type TotalUsage } from "../messages/usage";
import type { Toolkit } from "../tools/toolkit";
import { Accumulator, type Reply } from "./accumulator";
import { type Answered, readAnswer } from "./answer";
import type { Conversation } from "./conversation";
import { checkCost } from "./money/budget";
import { allowedTools, checkToolChoice, type SendOptions } from "./options";
import type { Response } from "./response";
import type { RetryFailure } from "./retry";
import { RunState } from "./run-state";
import type { LiveReply } from "./streaming/live-reply";
import type { StreamResponse } from "./streaming/stream-response";

/** A request about to be sent, with the counts that led up to it. */
export interface Outgoing {
  readonly conversation: Conversation;
  readonly run: RunState;
  readonly messages: readonly Message[];
  readonly options: SendOptions;
  readonly toolRounds: number;
  readonly totalUsage: TotalUsage;
  readonly bill?: Bill | undefined;
  /** The tool calls that it answers and that ended while no run was open, as after a failure. */
  readonly unreported?: readonly ToolExecution[] | undefined;
}

/** One request, its reply and that reply's round. `Response` and `StreamResponse` are views of it. */
export class Turn {
  conversation: Conversation;
  /** The run that it is part of. Going on after a pause or a failure moves it into a new run. */
  run: RunState;
  /** The tools that its request offered. */
  toolkit: Toolkit;
  toolChoice: ToolChoice | undefined;
  readonly retryFailures: RetryFailure[] = [];
  /** It grows while sub-agents of its round work. */
  totalUsage: TotalUsage;
  bill: Bill | undefined;
  response!: Response;
  stream: StreamResponse | undefined;
  /** Set where it is streamed. */
  live: LiveReply | undefined;
  reply: Reply | undefined;
  round: Round | undefined;
  answered: Answered | undefined;
  failure: { readonly error: unknown } | undefined;
  /** False for one that was restored. */
  wasSent = false;
  /** Whether the reply has come, its calls are screened and its answer is read. */
  isWhole = false;
  /** Set while a tool loop that began at this turn is running. It resolves when that loop ends. */
  looping: Promise<void> | undefined;
  /** Where a tool loop has got to from it, so that looping again does not have the model act again. */
  reached: Turn | undefined;
  /** Whether a provider gave no figures for one of the requests in `totalUsage`. */
  hasUncounted = false;

  constructor(readonly outgoing: Outgoing) {
    const { conversation, options } = outgoing;
    this.conversation = conversation;
    this.run = outgoing.run;
    this.toolkit = conversation.toolkit;
    this.toolChoice =
      options.toolChoice && checkToolChoice(options.toolChoice, conversation.toolkit);
    this.totalUsage = outgoing.totalUsage;
    this.bill = outgoing.bill;
  }

  get latest(): Turn {
    while (this.reached?.reached) this.reached = this.reached.reached;
    return this.reached ?? this;
  }

  /** The signal of `stream.abort()`, until that is called. From then on, the run itself is aborted. */
  get laterAbort(): AbortSignal | undefined {
    const signal = this.live?.controller.signal;
    return signal?.aborted ? undefined : signal;
  }

  /** The reply or, of a stream that broke off, the text that did arrive. */
  get replySoFar(): Reply {
    const { modelId } = this.conversation.model;
    return (
      this.reply ??
      (this.live?.accumulator ?? new Accumulator("", modelId, undefined, false)).salvage()
    );
  }

  /** The run to take the next step in. One that has ended, or has gone on along another branch, gets a successor. */
  openRun(): RunState {
    if (this.run.ending ?? this.run.turn !== this) {
      this.run = new RunState(this.conversation, this.run.bounds, this.run.info);
      this.run.moveTo(this);
    }
    return this.run;
  }

  amend(changes: Partial<Conversation>): void {
    this.conversation = { ...this.conversation, ...changes };
    if (this.round) this.round.policy = this.conversation;
  }

  /** Counts a request's tokens here and in every run around this one. Null stands for an unknown number. */
  spend(usage: TotalUsage | null, charges: readonly Charge[]): void {
    this.totalUsage = addUsage(this.totalUsage, usage);
    this.hasUncounted ||= usage === null;
    this.bill = withCharges(this.bill, charges);
    this.conversation.parent?.spend(usage, charges);
  }

  checkBudget({ maxTotalTokens, maxCostUsd } = this.conversation.limits): void {
    if (maxCostUsd !== Infinity) checkCost(this, maxCostUsd);
    if (maxTotalTokens === Infinity) return;
    if (this.hasUncounted || !this.reply?.usage || this.totalUsage.totalTokens >= maxTotalTokens)
      this.stopAtLimit(new TokenBudgetError(this.response, maxTotalTokens));
  }

  /** The count of rounds in a row after this turn's. Throws if the limits allow no more. */
  countRound({ maxToolRounds } = this.conversation.limits): number {
    const toolRounds = this.round?.executions.length ? this.outgoing.toolRounds + 1 : 0;
    if (toolRounds > maxToolRounds)
      this.stopAtLimit(new ToolLoopLimitError(this.response, maxToolRounds));
    return toolRounds;
  }

  /** Discards what has come, since the request is to be sent again. */
  restart(failure: RetryFailure | undefined): void {
    this.live?.restart(failure);
    void this.run.emit({ type: "reply_restart", error: failure?.exception });
  }

  /**
   * Takes the reply, and finds which of its calls wait for approval or else reads its answer.
   * @param load Puts back what was saved of the calls.
   */
  receive(
    reply: Reply,
    signal?: AbortSignal,
    load?: (round: Round) => void,
  ): Promise<unknown> | undefined {
    const { conversation, toolkit, toolChoice, run } = this;
    const toolCalls = Object.freeze(
      reply.message.content.filter((part) => part.type === "tool_call"),
    );
    const offered = allowedTools(toolkit, toolChoice);
    this.reply = reply;
    this.round = new Round(offered, conversation, run.bounds, toolCalls, reply.id, this);
    registerCalls(toolCalls, this.round);
    conversation.parent?.noteRound(this.round);
    load?.(this.round);
    if (toolCalls.length > 0) return this.round.screen(signal);
    const { format } = this.response;
    return format
      ? readAnswer(this.response, format, signal ?? signalOf(conversation.ctx)).then(
          (answered) => (this.answered = answered),
        )
      : undefined;
  }

  /** Tells readers and listeners that the reply is whole. If it calls no tool, that ends the run. */
  complete(): void {
    const { run, response } = this;
    const { message, modelId } = this.reply!;
    this.isWhole = true;
    if (this.live) this.live.complete(message);
    else if (run.isHeard) for (const chunk of chunksOf(message.content)) void run.emit(chunk);
    void run.emit({ type: "reply_end", modelId, response });
    if (this.round!.executions.length === 0) run.end("done");
    this.passAbortOn();
  }

  /** @param previous The response that was being resumed, which the error then carries. */
  fail(error: unknown, previous: Response | undefined): void {
    if (previous) withResponse(error, previous);
    if (error instanceof AbortError) this.run.bounds.stop();
    // A stream that broke off is paid for, but its figures would have come at its end.
    if (!this.reply && this.live?.hasContent) this.spend(NO_USAGE, UNKNOWN_CHARGES);
    this.reply = this.round = undefined;
    this.failure = { error };
    this.live?.fail(error);
    this.run.fail(error);
  }

  /** Waits until the reply is whole. Aborting `signal` aborts the request. */
  async settle(signal?: AbortSignal): Promise<void> {
    await this.live?.ended(signal);
    if (this.failure) throw this.failure.error;
  }

  async settledRound(): Promise<Round> {
    await this.settle();
    return this.round!;
  }

  /** A `stream.abort()` that came too late for the request still has to stop the reply's tools. */
  passAbortOn(): void {
    const signal = this.live?.controller.signal;
    if (signal?.aborted && this.round?.executions.length) this.run.bounds.abortBy(signal);
  }

  stopAtLimit(error: LLMError): never {
    this.conversation.environment.notify("onLimit", error, this.conversation.environment.origin);
    throw error;
  }
}
