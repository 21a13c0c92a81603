import { Context, signalOf } from "../environment/context";
import { checkOptions, optionRules, underSignals, UsageError } from "../errors";
import type { PendingApproval } from "../execution/approval";
import { EXECUTE_RULES, type ExecuteOptions } from "../execution/policy";
import type { Round } from "../execution/round";
import { finalText, finalTexts } from "../formats/drafts";
import { type Format, inMode } from "../formats/format";
import { withInstructions } from "../formats/instructions";
import { type DeepPartial, PartialAnswer } from "../formats/partial-answer";
import { assistant } from "../messages/builders";
import type { FinishReason, Usage } from "../messages/chunks";
import type { AssistantPart, Text, Thought, ToolCall } from "../messages/content";
import type { Message, UserContent } from "../messages/message";
import type { ToolOutput } from "../messages/tool-output";
import type { TotalUsage } from "../messages/usage";
import type { Params } from "../providers/provider";
import type { SavedResponse } from "../saving/form";
import { toSaved } from "../saving/save";
import { sign } from "../saving/signing";
import { MODEL_VIEW } from "../schema/to-json";
import { FOR_ROUND, type Toolkit } from "../tools/toolkit";
import { beingParsed, openCallsError } from "./answer";
import { nextModel } from "./current-override";
import { KIND, TURN } from "./keys";
import type { Model } from "./model";
import { costOf } from "./money/cost";
import type { ResumeArguments, ResumeOptions } from "./options";
import { prettyPart } from "./pretty";
import { type ResponseKind, resume } from "./resume";
import type { RetryConfig, RetryFailure } from "./retry";
import { Run } from "./run";
import { LOOP_RULES, runLoop, type RunToolsOptions } from "./tool-loop";
import type { Turn } from "./turn";
import { validate, type ValidateArguments } from "./validate";

const INSPECT = Symbol.for("nodejs.util.inspect.custom");

/** All that `Response` and `StreamResponse` share. In a stream, the members fill in as the reply arrives. */
export abstract class BaseResponse<Answer> {
  /** How the compiler recognises this type. It does not exist at run time. */
  declare readonly "~toolscope"?: "response";
  readonly #turn: Turn;
  #messages: readonly Message[] | undefined;
  #format: Format<Answer> | undefined;
  #toolkit: Toolkit | undefined;

  constructor(turn: Turn) {
    this.#turn = turn;
  }

  get [TURN](): Turn {
    return this.#turn;
  }

  protected abstract get [KIND](): ResponseKind;

  /** This reply's parts, in order. */
  get content(): readonly AssistantPart[] {
    const { reply, failure, live } = this.#turn;
    return (
      (failure ? this.#turn.replySoFar : reply)?.message.content ?? live?.accumulator?.content ?? []
    );
  }

  /** The whole conversation, with any formatting instructions and this reply. */
  get messages(): readonly Message[] {
    if (this.#messages) return this.#messages;
    const { outgoing, reply, isWhole } = this.#turn;
    const messages = Object.freeze([
      ...withInstructions(outgoing.messages, this.format),
      reply?.message ?? assistant(this.content),
    ]);
    return isWhole ? (this.#messages = messages) : messages;
  }

  /** The calls that the model proposes, as far as they are complete. Test its `length`: an empty array is truthy. */
  get toolCalls(): readonly ToolCall[] {
    return this.#turn.round?.toolCalls ?? this.content.filter((part) => part.type === "tool_call");
  }

  /** This reply's text parts. An output parser is given them without commentary and thinking. */
  get texts(): readonly Text[] {
    if (beingParsed.has(this)) return finalTexts(this.content);
    return this.content.filter((part) => part.type === "text");
  }

  /** Empty unless `thinking.includeThoughts` is set. */
  get thoughts(): readonly Thought[] {
    return this.content.filter((part) => part.type === "thought");
  }

  /** This reply's text, or "" if it has none. */
  text(separator = "\n"): string {
    return this.texts.map(({ text }) => text).join(separator);
  }

  /** This reply's parts, for a person to read. */
  pretty(): string {
    return this.content.map(prettyPart).join("\n\n");
  }

  /** Null for a normal ending, with or without tool calls, and until the reply is whole. */
  get finishReason(): FinishReason | null {
    return this.#turn.reply?.finishReason ?? null;
  }

  /** This request's tokens, once the reply is whole. Null if the provider gave no figures. */
  get usage(): Usage | null {
    return this.#turn.reply?.usage ?? null;
  }

  /** The tokens since the user's message, those of sub-agents included. */
  get totalUsage(): TotalUsage {
    return this.#turn.totalUsage;
  }

  /** The US dollars since the user's message, with sub-agents and summaries. Null if a price or a usage is unknown. */
  get totalCost(): number | null {
    return costOf(this.#turn.bill);
  }

  /** Who answers, such as `openai`. */
  get providerId(): string {
    return (this.#turn.reply ?? this.#turn.live?.accumulator)?.providerId ?? "";
  }

  /** The model that answers, such as `openai/gpt-5`. */
  get modelId(): string {
    const { reply, live, conversation } = this.#turn;
    return (reply ?? live?.accumulator ?? conversation.model).modelId;
  }

  /** The model's name at its provider, such as `gpt-5:responses`. */
  get providerModelName(): string {
    const { reply, live } = this.#turn;
    return (
      (reply?.message ?? live?.accumulator)?.providerModelName ??
      this.modelId.replace(/^[^/]*\//, "")
    );
  }

  /** The model that `resume` would ask: that of `llm.withModel`, or else the one that answered. */
  get model(): Model {
    return nextModel(this.#turn.conversation);
  }

  /** The params that the request was made with. */
  get params(): Readonly<Params> {
    return this.#turn.conversation.model.params;
  }

  /** The settings of `@retry` or `llm.retryModel`, if there were any. */
  get retryConfig(): RetryConfig | undefined {
    return this.#turn.conversation.model.retryConfig;
  }

  /** The tries that failed before this reply came. */
  get retryFailures(): readonly RetryFailure[] {
    return this.#turn.retryFailures;
  }

  /** The call's format, in the mode that was used, or null. */
  get format(): Format<Answer> | null {
    const { conversation, reply, live } = this.#turn;
    const format = (this.#format ?? conversation.format) as Format<Answer> | undefined;
    if (!format) return null;
    return (this.#format = inMode(format, (reply ?? live?.accumulator)?.formattingMode));
  }

  /** The tools that were offered. */
  get toolkit(): Toolkit {
    const turn = this.#turn;
    return (this.#toolkit ??= turn.toolkit[FOR_ROUND](turn.round ?? (() => turn.settledRound())));
  }

  /** The writes that are valid and authorized, and still need `approve` or `deny`. Those of sub-agents are among them. */
  get pendingApprovals(): readonly PendingApproval[] {
    return this.#turn.round?.pendingApprovals ?? [];
  }

  /** The validated answer, or null if the call had no format. Throws `ParseError` if the reply does not fit. */
  parse(options?: { partial?: false }): Answer;
  /** What has come of the answer, unchecked and for display only. Null if none has begun. */
  parse(options: { partial: true }): DeepPartial<Answer> | null;
  parse({ partial = false }: { partial?: boolean } = {}): unknown {
    const { format } = this.#turn.conversation;
    if (!format) return null;
    return partial ? (this.#partialAnswer(format) ?? null) : this.#answer();
  }

  /** Lets a call run with the arguments that it has. It is validated and authorized again then. */
  approve(id: string): void {
    this.#roundToStop("approve()").decide(id, { approved: true });
  }

  /** Keeps a call from running. The model is told the reason. */
  deny(id: string, reason?: string): void {
    this.#roundToStop("deny()").decide(id, { approved: false, reason });
  }

  /** Closes the calls that have not finished, and returns an output for every call, for `resume`. */
  cancelTools(reason = "it was cancelled."): ToolOutput[] {
    return this.#roundToStop("cancelTools()").cancelAll(reason);
  }

  /**
   * Checks and runs this reply's tool calls, each at most once. The outputs are in call order, and
   * a failure is an output with `error` set. Throws `ApprovalRequiredError` if a decision is missing.
   * A stream is finished first, and if it fails, nothing runs.
   */
  async executeTools(options: ExecuteOptions | Context = {}): Promise<ToolOutput[]> {
    const given = options instanceof Context ? { ctx: options } : options;
    checkOptions("executeTools()", given, EXECUTE_RULES);
    const turn = this.#turn;
    const { ctx, signal } = given as ExecuteOptions;
    if (!turn.isWhole) await underSignals([signal, signalOf(ctx)], (either) => turn.settle(either));
    return turn.round!.runAll(given);
  }

  /**
   * Sends tool outputs or a new user message, and returns the next response, which is streamed if
   * this one is. A stream that broke off goes on from the text that did arrive.
   */
  resume(content: UserContent, options?: ResumeOptions): Promise<this>;
  /** As in Python, with the context first. */
  resume(ctx: Context, content: UserContent, options?: ResumeOptions): Promise<this>;
  resume(...args: unknown[]): Promise<unknown> {
    return resume(this.#turn, args as ResumeArguments, this[KIND]);
  }

  /**
   * Gives the answer with the response that held it. Where it does not fit the format, the model is
   * told the faults and asked again. Throws the last `ParseError` once the retries are used up.
   */
  async validate(...args: ValidateArguments): Promise<[answer: Answer, response: this]> {
    const response = this[KIND].viewOf(await validate(this.#turn, this[KIND], args)) as this;
    return [response.parse(), response];
  }

  /**
   * Repeats `executeTools` and `resume` until the model answers, and returns that response, whole.
   * After a failure, calling it again goes on from where it stopped.
   */
  async runTools(options: RunToolsOptions<this> = {}): Promise<this> {
    checkOptions("runTools()", options, LOOP_RULES);
    return this[KIND].viewOf(await runLoop(this.#turn, this[KIND], options)) as this;
  }

  /** Starts the same loop as `runTools`, and gives it as a `Run`, whose events can be read as they happen. */
  run(options: RunToolsOptions<this> = {}): Run<this> {
    return new Run(this.#turn, this[KIND], options);
  }

  /** The saved form, which `llm.restore` loads. It has no keys, no `deps` and no exception text. */
  toJSON(): SavedResponse {
    const turn = this.#turn;
    if (!turn.failure && !turn.live?.controller.signal.aborted) this.#checkWhole("Saving");
    // Loading this one would have the model redo the rounds that an unfinished runTools has made.
    return toSaved(turn.latest.round?.executions.length ? turn.latest : turn);
  }

  /** The saved form as text. With a `secret`, it is signed, so that `llm.restore` notices any change. */
  save(options: { secret?: string } = {}): string {
    checkOptions("save()", options, { secret: optionRules.anything });
    return JSON.stringify("secret" in options ? sign(this.toJSON(), options.secret) : this);
  }

  /** A tool that returns a response gives the model its answer, not its conversation. */
  [MODEL_VIEW](): string {
    this.#checkWhole("A tool's result");
    if (this.toolCalls.length === 0) return finalText(this.content);
    throw new UsageError(
      "It holds a response with open tool calls; return `await response.runTools()`.",
    );
  }

  /** `console.log` would otherwise show nothing, since it leaves getters out. */
  [INSPECT](): object {
    const { modelId, content, finishReason, usage, totalUsage, messages } = this;
    return { modelId, content, finishReason, usage, totalUsage, messages };
  }

  #answer(): Answer {
    const { failure, answered, response } = this.#turn;
    if (failure) throw failure.error;
    if (beingParsed.has(this)) {
      throw new UsageError(
        "An output parser called parse() on the response that it is reading. Use response.text().",
      );
    }
    this.#checkWhole("parse()");
    if (!answered) throw openCallsError(response);
    if ("error" in answered) throw answered.error;
    return answered.value as Answer;
  }

  #partialAnswer(format: Format): unknown {
    const answer = new PartialAnswer("parse({ partial: true })", format);
    let partial: unknown;
    for (const { text, commentary } of this.texts) {
      answer.startPart(commentary);
      partial = answer.read(text) ?? partial;
    }
    return !this.#turn.reply || this.finishReason
      ? partial
      : (answer.finish(this.content) ?? partial);
  }

  /** Deciding on calls shows that the app has the run in hand, so it may go on with another signal. */
  #roundToStop(subject: string): Round {
    this.#checkWhole(subject);
    this.#turn.run.bounds.stop();
    return this.#turn.round!;
  }

  #checkWhole(subject: string): void {
    if (this.#turn.isWhole) return;
    throw new UsageError(
      `${subject} needs the whole reply, and this stream has not finished. Await stream.finish() first.`,
    );
  }
}
