import { AbortError, onAbort, untilAborted, UsageError } from "../../errors";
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
  type Outgoing,
  type ResumeArguments,
  type ResumeOptions,
  type RetryFailure,
  takeTurn,
  type TotalUsage,
} from "../conversation";
import { withResponse } from "../errors";
import { ReplyView } from "../reply-view";
import { internals, type Response } from "../response";
import type { SavedResponse } from "../saved-form";
import { BEFORE_ROUND, LOOP, type RunToolsOptions, SETTLE, ToolLoop } from "../tool-loop";
import { LiveReply } from "./live-reply";
import { type PartStream, partStreams, prettyPieces } from "./part-streams";

/** Sends a request, and resolves once the server has accepted it. */
export let openStream: (outgoing: Outgoing, previous?: Response) => Promise<StreamResponse>;

/**
 * A reply that is read while it arrives. It has the members of a `Response`, which fill in as it
 * does. Each iterator replays what has come and then follows live, so leaving one early loses nothing.
 */
export class StreamResponse extends ReplyView {
  readonly [LOOP]: ToolLoop<StreamResponse> = new ToolLoop<StreamResponse>(this);
  readonly #outgoing: Outgoing;
  readonly #controller = new AbortController();
  readonly #live = new LiveReply(() => this.#round());
  /** It never rejects, so a stream that nobody awaits leaves no unhandled rejection. */
  readonly #settled: Promise<void>;
  #whole: Response | undefined;
  #failure: { readonly error: unknown } | undefined;

  static {
    openStream = async (outgoing, previous): Promise<StreamResponse> => {
      const stream = new StreamResponse(outgoing, previous);
      await stream.#live.opening.passed;
      if (stream.#failure && !stream.#live.hasContent) throw stream.#failure.error;
      return stream;
    };
  }

  private constructor(outgoing: Outgoing, previous: Response | undefined) {
    super();
    this.#outgoing = outgoing;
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

  get messages(): readonly Message[] {
    return this.#whole?.messages ?? [...this.#outgoing.messages, assistant(this.content)];
  }

  get chunks(): readonly ContentChunk[] {
    return this.#live.log.chunks;
  }

  /** Whether the whole reply has come. */
  get consumed(): boolean {
    return this.#whole !== undefined;
  }

  get finishReason(): FinishReason | null {
    return this.#whole?.finishReason ?? null;
  }

  get usage(): Usage | null {
    return this.#whole?.usage ?? null;
  }

  get totalUsage(): TotalUsage {
    return (this.#whole ?? this.#outgoing).totalUsage;
  }

  get providerId(): string {
    return (this.#whole ?? this.#live.accumulator)?.providerId ?? "";
  }

  get modelId(): string {
    return (this.#whole ?? this.#live.accumulator ?? this.#outgoing.conversation.model).modelId;
  }

  get retryFailures(): readonly RetryFailure[] {
    return this.#whole?.retryFailures ?? [];
  }

  get toolkit(): Toolkit {
    return (
      this.#whole?.toolkit ??
      toolkitForRound(this.#outgoing.conversation.toolkit, () => this.#round())
    );
  }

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

  chunkStream(): AsyncIterableIterator<ContentChunk> {
    return this.#live.log.read((chunk) => chunk);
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
    const encoder = new TextEncoder();
    let held = "";
    return new ReadableStream<Uint8Array>({
      async pull(controller): Promise<void> {
        for (;;) {
          const { value = "", done } = (await source.next()) as IteratorResult<string, undefined>;
          const text = held + value;
          // A delta can end between the two halves of a character.
          held = !done && /[\uD800-\uDBFF]$/.test(text) ? text.slice(-1) : "";
          if (text.length > held.length)
            controller.enqueue(encoder.encode(held ? text.slice(0, -1) : text));
          if (done) controller.close();
          if (done || text.length > held.length) return;
        }
      },
      cancel: (reason): void => this.abort(reason),
    });
  }

  /** Waits for the whole reply. */
  async finish(): Promise<void> {
    await this[SETTLE](undefined);
  }

  /** Stops the request, or its `runTools`, and frees the connection. Readers get an `AbortError`. */
  abort(reason?: unknown): void {
    this.#controller.abort(reason);
  }

  approve(id: string): void {
    this.#finished("approve()").approve(id);
  }

  deny(id: string, reason?: string): void {
    this.#finished("deny()").deny(id, reason);
  }

  cancelTools(reason?: string): ToolOutput[] {
    return this.#finished("cancelTools()").cancelTools(reason);
  }

  /** Finishes the stream, then does as `Response.executeTools` does. If the stream fails, nothing runs. */
  async executeTools(options: ExecuteOptions | Context = {}): Promise<ToolOutput[]> {
    return (
      await this[SETTLE](options instanceof Context ? signalOf(undefined, options) : options.signal)
    ).executeTools(options);
  }

  /**
   * Finishes the stream, and streams the next reply. If this one broke off, it goes on
   * from the text that did arrive.
   */
  resume(content: UserContent, options?: ResumeOptions): Promise<StreamResponse>;
  /** As in Python, with the context first. */
  resume(ctx: Context, content: UserContent, options?: ResumeOptions): Promise<StreamResponse>;
  async resume(...args: unknown[]): Promise<StreamResponse> {
    const previous = await this[SETTLE](undefined).catch((error: unknown) => this.#salvaged(error));
    try {
      return await openStream(internals.next(previous, args as ResumeArguments), previous);
    } catch (error) {
      throw withResponse(error, previous);
    }
  }

  /** Repeats `executeTools` and `resume` until the model answers, and returns that finished stream. */
  async runTools(options: RunToolsOptions<StreamResponse> = {}): Promise<StreamResponse> {
    const loop = new AbortController();
    const listeners = [this.#controller.signal, options.signal].map((signal) =>
      onAbort(signal, () => loop.abort(signal!.reason)),
    );
    try {
      return await this[LOOP].run({ ...options, signal: loop.signal });
    } finally {
      for (const stopWaiting of listeners) stopWaiting?.();
    }
  }

  toJSON(): SavedResponse {
    return this.#toSave().toJSON();
  }

  save(options?: { secret?: string }): string {
    return this.#toSave().save(options);
  }

  [MODEL_VIEW](): string {
    return this.#finished("A tool's result")[MODEL_VIEW]();
  }

  [BEFORE_ROUND](limits: LimitOptions): void {
    this.#whole![BEFORE_ROUND](limits);
  }

  async [SETTLE](signal: AbortSignal | undefined): Promise<Response> {
    this.#live.drain();
    await untilAborted(this.#settled, signal, () => {
      this.abort(signal!.reason);
      return this.#settled;
    });
    if (this.#failure) throw this.#failure.error;
    return this.#whole!;
  }

  async #receive(previous: Response | undefined): Promise<void> {
    const { options } = this.#outgoing;
    const own = this.#controller.signal;
    // Not AbortSignal.any, which would keep a long-lived signal holding every stream.
    const stopWaiting = onAbort(options.signal, () => this.abort(options.signal!.reason));
    try {
      const { conversation, turn } = await takeTurn(
        { ...this.#outgoing, options: { ...options, signal: own } },
        this.#live,
      );
      this.#whole = await internals.open(conversation, turn, own);
      this.#live.complete(turn.reply);
    } catch (error) {
      this.#failure = { error: previous ? withResponse(error, previous) : error };
      this.#live.log.fail(error, error instanceof AbortError);
    }
    stopWaiting?.();
  }

  async #round(): Promise<Round> {
    return internals.round(await this[SETTLE](undefined));
  }

  #salvaged(error: unknown): Promise<Response> {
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

  #finished(subject: string): Response {
    if (this.#whole) return this.#whole;
    throw new UsageError(
      `${subject} needs the whole reply, and this stream has not finished. Await stream.finish() first.`,
    );
  }
}
