import { AbortError, StreamRestarted, untilAborted } from "../../errors";
import { registerCalls } from "../../execution/dispatch";
import { gate } from "../../execution/gate";
import { type Chunk, chunksOf, type ContentChunk } from "../../messages/chunks";
import type { AssistantMessage } from "../../messages/message";
import type { Accumulator } from "../accumulator";
import type { RetryFailure } from "../retry";
import type { Turn } from "../turn";
import { ChunkLog } from "./chunk-log";

/** The receiving end of a streamed request, across its tries. */
export class LiveReply {
  log = new ChunkLog();
  accumulator: Accumulator | undefined;
  readonly controller = new AbortController();
  /** Passed once the server has accepted the request, or that has failed. */
  readonly opening = gate();
  readonly #ending = gate();
  #hasEnded = false;
  #isDraining = false;

  constructor(private readonly turn: Turn | undefined) {}

  static of(message: AssistantMessage): LiveReply {
    const live = new LiveReply(undefined);
    live.complete(message);
    return live;
  }

  get hasContent(): boolean {
    return this.log.chunks.length > 0;
  }

  begin(accumulator: Accumulator): void {
    // Middleware has sent the request again.
    if (this.hasContent) this.turn!.restart(undefined);
    this.accumulator = accumulator;
  }

  /** Returns a promise to wait for, if the readers are too far behind. */
  add(chunk: Chunk): Promise<void> | undefined {
    const content = this.accumulator!.add(chunk);
    if (content ? !this.hasContent : chunk.type === "stream_open_chunk") this.opening.open();
    if (!content) return undefined;
    const part = content.type === "tool_call_end_chunk" ? this.accumulator!.lastPart : undefined;
    // A call that the app sees early has to wait for the whole reply.
    if (part?.type === "tool_call") registerCalls([part], () => this.turn!.settledRound());
    return this.#push(content);
  }

  restart(failure: RetryFailure | undefined): void {
    if (!this.hasContent) return;
    this.log.fail(new StreamRestarted(failure), true);
    this.log = new ChunkLog();
    this.accumulator = undefined;
    if (this.#isDraining) this.log.drain();
  }

  /** Where middleware answered in the provider's place, its reply is played out as chunks. */
  complete({ content }: AssistantMessage): void {
    if (!this.hasContent) {
      this.accumulator = undefined;
      for (const chunk of chunksOf(content)) void this.#push(chunk);
    }
    this.log.close();
    this.#end();
  }

  fail(error: unknown): void {
    this.log.fail(error, error instanceof AbortError);
    this.#end();
  }

  /** Lets the provider run to the end without waiting for readers. Aborting `signal` aborts the request. */
  ended(signal?: AbortSignal): Promise<void> {
    this.#isDraining = true;
    this.log.drain();
    return untilAborted(this.#ending.passed, signal, () => {
      if (!this.#hasEnded) this.controller.abort(signal!.reason);
      return this.#ending.passed;
    });
  }

  #push(chunk: ContentChunk): Promise<void> | undefined {
    const room = this.log.push(chunk);
    const run = this.turn?.run;
    return (run?.isHeard ? run.emit(chunk) : undefined) ?? room;
  }

  #end(): void {
    this.#hasEnded = true;
    this.opening.open();
    this.#ending.open();
  }
}
