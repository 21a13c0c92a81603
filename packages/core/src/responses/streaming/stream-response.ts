import { AbortError, underSignals, untilAborted, UsageError } from "../../errors";
import { type Format, inMode } from "../../formats/format";
import { withInstructions } from "../../formats/instructions";
import { type DeepPartial, PartialAnswer } from "../../formats/partial-answer";
import { assistant } from "../../messages/builders";
import type { ContentChunk, FinishReason, Usage } from "../../messages/chunks";
import type { AssistantPart, ToolCall } from "../../messages/content";
import type { Message, UserContent } from "../../messages/message";
import type { ToolOutput } from "../../messages/tool-output";
import { MODEL_VIEW } from "../../schema/to-json";
import type { PendingApproval } from "../../tools/call-state";
import { Context, signalOf } from "../../tools/context";
import type { LimitOptions } from "../../tools/limits";
import type { ExecuteOptions } from "../../tools/policy";
import type { Round } from "../../tools/round";
import { type Toolkit, toolkitForRound } from "../../tools/toolkit";
import {
  type Conversation,
  type Outgoing,
  type ResumeArguments,
  type ResumeOptions,
  type RetryFailure,
  signalsOf,
  takeTurn,
  type TotalUsage,
} from "../conversation";
import { withResponse } from "../errors";
import { ANSWER, CONVERSATION, ReplyView } from "../reply-view";
import { internals, type Response } from "../response";
import type { SavedResponse } from "../saved-form";
import { BEFORE_ROUND, LOOP, type RunToolsOptions, SETTLE, ToolLoop } from "../tool-loop";
import { validate, type ValidateArguments } from "../validate";
import { LiveReply } from "./live-reply";
import { partialAnswers, type PartStream, partStreams, prettyPieces } from "./part-streams";
import { utf8Stream } from "./utf8-stream";

/** Sends a request, and resolves once the server has accepted it. */
export let openStream: <Answer>(
  outgoing: Outgoing,
  previous?: Response,
) => Promise<StreamResponse<Answer>>;

/** The response that a conversation goes on from: a stream's whole reply, or what came before it broke. */
export let settled: <Answer>(
  response: Response<Answer> | StreamResponse<Answer>,
) => Promise<Response<Answer>>;

/** What a stream's `resume` does, for a response that need not have been streamed. */
export async function streamFrom<Answer>(
  previous: Response<Answer>,
  args: ResumeArguments,
): Promise<StreamResponse<Answer>> {
  try {
    return await openStream(internals.next(previous, args), previous);
  } catch (error) {
    throw withResponse(error, previous);
  }
}

/**
 * A reply that is read while it arrives. It has the members of a `Response`, which fill in as it
 * does. Each iterator replays what has come and then follows live, so leaving one early loses nothing.
 */
export class StreamResponse<Answer = unknown> extends ReplyView<Answer> {
  readonly [LOOP]: ToolLoop<StreamResponse<Answer>> = new ToolLoop<StreamResponse<Answer>>(this);
  readonly #outgoing: Outgoing;
  readonly #controller = new AbortController();
  readonly #live = new LiveReply(() => this.#round());
  /** It never rejects, so a stream that nobody awaits leaves no unhandled rejection. */
  readonly #settled: Promise<void>;
  #whole: Response<Answer> | undefined;
  /** It changes where a fallback model answers. */
  #conversation: Conversation;
  #failure: { readonly error: unknown } | undefined;

  static {
    openStream = async (outgoing, previous): Promise<StreamResponse<never>> => {
      const stream = new StreamResponse<never>(outgoing, previous);
      await stream.#live.opening.passed;
      if (stream.#failure && !stream.#live.hasContent) throw stream.#failure.error;
      return stream;
    };
    settled = async <Answer>(
      response: Response<Answer> | StreamResponse<Answer>,
    ): Promise<Response<Answer>> =>
      response instanceof StreamResponse
        ? response[SETTLE](undefined).catch((error: unknown) => response.#salvaged(error))
        : response;
  }

  private constructor(outgoing: Outgoing, previous: Response | undefined) {
    super();
    this.#outgoing = outgoing;
    this.#conversation = outgoing.conversation;
    this.#settled = this.#receive(previous).finally(this.#live.opening.open);
  }

  get content(): readonly AssistantPart[] {
    if (this.#failure) return this.#live.accumulator?.salvage().message.content ?? [];
    return this.#whole?.content ?? this.#live.accumulator?.content ?? [];
  }

  /** The calls that are complete so far. None runs before the whole reply has come. */
  get toolCalls(): readonly ToolCall[] {
    return this.content.filter((part) => part.type === "tool_call");
  }

  /** The whole conversation, with as much of this reply as has come. */
  get messages(): readonly Message[] {
    return (
      this.#whole?.messages ?? [
        ...withInstructions(this.#outgoing.messages, this.format),
        assistant(this.content),
      ]
    );
  }

  get format(): Format<Answer> | null {
    const format = this.#conversation.format as Format<Answer> | undefined;
    return (
      this.#whole?.format ??
      (format ? inMode(format, this.#live.accumulator?.formattingMode) : null)
    );
  }

  /** The provider's own events so far, parsed from JSON. */
  get rawStreamEvents(): readonly unknown[] {
    return this.#live.accumulator?.rawEvents.map((data): unknown => JSON.parse(data)) ?? [];
  }

  /** The chunks that have come so far. */
  get chunks(): readonly ContentChunk[] {
    return this.#live.log.chunks;
  }

  /** Whether the whole reply has come. */
  get consumed(): boolean {
    return this.#whole !== undefined;
  }

  /** Null until the reply is whole, and for a normal ending. */
  get finishReason(): FinishReason | null {
    return this.#whole?.finishReason ?? null;
  }

  /** This request's tokens, once the reply is whole. */
  get usage(): Usage | null {
    return this.#whole?.usage ?? null;
  }

  /** The tokens of all the finished requests of this run. */
  get totalUsage(): TotalUsage {
    return (this.#whole ?? this.#outgoing).totalUsage;
  }

  /** Who is answering, such as `openai`. */
  get providerId(): string {
    return (this.#whole ?? this.#live.accumulator)?.providerId ?? "";
  }

  /** The model that is answering, such as `openai/gpt-5`. */
  get modelId(): string {
    return (this.#whole ?? this.#live.accumulator ?? this.#outgoing.conversation.model).modelId;
  }

  /** The model's name at its provider, such as `gpt-5:responses`. */
  get providerModelName(): string {
    return (this.#whole ?? this.#live.accumulator)?.providerModelName ?? "";
  }

  /** The tries that failed, once the reply is whole. */
  get retryFailures(): readonly RetryFailure[] {
    return this.#whole?.retryFailures ?? [];
  }

  /** The tools that were offered. */
  get toolkit(): Toolkit {
    return (
      this.#whole?.toolkit ??
      toolkitForRound(this.#outgoing.conversation.toolkit, () => this.#round())
    );
  }

  /** The writes that need `approve` or `deny`, once the reply is whole. */
  get pendingApprovals(): readonly PendingApproval[] {
    return this.#whole?.pendingApprovals ?? [];
  }

  /** The text's deltas, with `separator` after each text part. */
  textStream(separator = "\n"): AsyncIterableIterator<string> {
    return this.#live.log.read((chunk) =>
      chunk.type === "text_chunk"
        ? chunk.delta
        : (chunk.type === "text_end_chunk" && separator) || undefined,
    );
  }

  /** Pieces that add up to `pretty()`. */
  prettyStream(): AsyncIterableIterator<string> {
    return prettyPieces(this.#live.log);
  }

  /** Each part's start, deltas and end. */
  chunkStream(): AsyncIterableIterator<ContentChunk> {
    return this.#live.log.read((chunk) => chunk);
  }

  /**
   * The answer so far, as a new frozen value for each delta of its JSON. These are unchecked and for
   * display only: once the stream ends, `parse()` gives the validated answer.
   */
  structuredStream(): AsyncIterableIterator<DeepPartial<Answer>> {
    const answer = new PartialAnswer("structuredStream()", this.#conversation.format);
    return partialAnswers(this.#live.log, answer, this);
  }

  /** One stream for each part. A part that you skip is passed over. */
  streams(): AsyncIterableIterator<PartStream> {
    return partStreams(this.#live.log, (index) => this.#live.accumulator!.content[index]!);
  }

  /**
   * UTF-8 for the body of an HTTP response. The provider is read only as fast as this is, and
   * cancelling this aborts the request.
   */
  toReadableStream(
    source: AsyncIterator<string> = this.textStream(""),
  ): ReadableStream<Uint8Array> {
    return utf8Stream(source, (reason) => this.abort(reason));
  }

  /** Waits for the whole reply. */
  async finish(): Promise<void> {
    await this[SETTLE](undefined);
  }

  /** Stops the request, its tools and its `runTools`, and frees the connection. Readers get an `AbortError`. */
  abort(reason?: unknown): void {
    this.#controller.abort(reason);
    this.#passAbortOn();
  }

  /** Lets a call run. The stream must have finished. */
  approve(id: string): void {
    this.#finished("approve()").approve(id);
  }

  /** Keeps a call from running. The stream must have finished. */
  deny(id: string, reason?: string): void {
    this.#finished("deny()").deny(id, reason);
  }

  /** Closes the unfinished calls, and returns an output for every call. The stream must have finished. */
  cancelTools(reason?: string): ToolOutput[] {
    return this.#finished("cancelTools()").cancelTools(reason);
  }

  /** Finishes the stream, then does as `Response.executeTools` does. If the stream fails, nothing runs. */
  async executeTools(options: ExecuteOptions | Context = {}): Promise<ToolOutput[]> {
    const given: ExecuteOptions = options instanceof Context ? { ctx: options } : options;
    const { ctx, signal } = given;
    const whole = await underSignals([signal, signalOf(ctx)], (either) => this[SETTLE](either));
    const signals = [...this.#conversation.bounds.admit(signal), this.#laterAbort];
    return underSignals(signals, (any) => whole.executeTools({ ...given, signal: any }));
  }

  /**
   * Finishes the stream, and streams the next reply. If this one broke off, it goes on
   * from the text that did arrive.
   */
  resume(content: UserContent, options?: ResumeOptions): Promise<StreamResponse<Answer>>;
  /** As in Python, with the context first. */
  resume(
    ctx: Context,
    content: UserContent,
    options?: ResumeOptions,
  ): Promise<StreamResponse<Answer>>;
  async resume(...args: unknown[]): Promise<StreamResponse<Answer>> {
    return streamFrom(await settled(this), args as ResumeArguments);
  }

  /** Finishes the stream, then does as `Response.validate` does. Any further replies are streamed too. */
  validate(
    ...args: ValidateArguments
  ): Promise<[answer: Answer, response: StreamResponse<Answer>]> {
    return validate<Answer, StreamResponse<Answer>>(this, this.#conversation.bounds, args);
  }

  /** Repeats `executeTools` and `resume` until the model answers, and returns that finished stream. */
  runTools(options: RunToolsOptions<StreamResponse<Answer>> = {}): Promise<StreamResponse<Answer>> {
    return this[LOOP].run(options, this.#conversation.bounds, this.#laterAbort);
  }

  /** The saved form, which `llm.restore` loads. The stream must have finished. */
  toJSON(): SavedResponse {
    return this.#toSave().toJSON();
  }

  /** The saved form as text, signed if you give a `secret`. */
  save(options?: { secret?: string }): string {
    return this.#toSave().save(options);
  }

  [MODEL_VIEW](): string {
    return this.#finished("A tool's result")[MODEL_VIEW]();
  }

  protected get [CONVERSATION](): Conversation {
    return this.#conversation;
  }

  protected [ANSWER](): Answer {
    if (this.#failure) throw this.#failure.error;
    return this.#finished("parse()").parse();
  }

  [BEFORE_ROUND](limits: LimitOptions): void {
    this.#whole![BEFORE_ROUND](limits);
  }

  async [SETTLE](signal: AbortSignal | undefined): Promise<Response<Answer>> {
    this.#live.drain();
    await untilAborted(this.#settled, signal, () => {
      if (!this.#whole) this.#controller.abort(signal!.reason);
      return this.#settled;
    });
    if (this.#failure) throw this.#failure.error;
    return this.#whole!;
  }

  async #receive(previous: Response | undefined): Promise<void> {
    const outgoing = this.#outgoing;
    try {
      await underSignals([this.#controller.signal, ...signalsOf(outgoing)], async (signal) => {
        const { conversation, turn } = await takeTurn(outgoing, signal, this.#live);
        this.#conversation = conversation;
        this.#whole = await internals.open(conversation, turn, signal);
        this.#live.complete(turn.reply);
        this.#passAbortOn();
      });
    } catch (error) {
      if (error instanceof AbortError) outgoing.conversation.bounds.stop();
      this.#failure = { error: previous ? withResponse(error, previous) : error };
      this.#live.log.fail(error, error instanceof AbortError);
    }
  }

  /** An abort that came too late for the request still has to stop the reply's tools. */
  #passAbortOn(): void {
    const { signal } = this.#controller;
    if (signal.aborted && this.#whole?.toolCalls.length) this.#conversation.bounds.abortBy(signal);
  }

  /** An earlier one has failed the stream, or has been passed on to the run. */
  get #laterAbort(): AbortSignal | undefined {
    const { signal } = this.#controller;
    return signal.aborted ? undefined : signal;
  }

  async #round(): Promise<Round> {
    return internals.round(await this[SETTLE](undefined));
  }

  #salvaged(error: unknown): Promise<Response<Answer>> {
    const { conversation, messages, toolRounds, totalUsage } = this.#outgoing;
    const reply = this.#live.accumulator?.salvage();
    if (!reply?.message.content.length) throw error;
    return internals.open(conversation, {
      earlier: messages,
      reply,
      toolChoice: undefined,
      toolRounds,
      totalUsage,
      retryFailures: [],
    });
  }

  /** As for a `Response`, an unfinished `runTools` is saved from where it stopped. */
  #toSave(): Response {
    const { reached } = this[LOOP];
    return (reached.toolCalls.length > 0 ? reached : this).#finished("Saving");
  }

  #finished(subject: string): Response<Answer> {
    if (this.#whole) return this.#whole;
    throw new UsageError(
      `${subject} needs the whole reply, and this stream has not finished. Await stream.finish() first.`,
    );
  }
}
