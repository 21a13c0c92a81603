import { type DeepPartial, PartialAnswer } from "../../formats/partial-answer";
import type { ContentChunk } from "../../messages/chunks";
import { BaseResponse } from "../base-response";
import { KIND, TURN } from "../keys";
import { sendRequest } from "../request";
import { Response } from "../response";
import type { ResponseKind } from "../resume";
import type { Outgoing, Turn } from "../turn";
import { LiveReply } from "./live-reply";
import { partialAnswers, type PartStream, partStreams, prettyPieces } from "./part-streams";
import { utf8Stream } from "./utf8-stream";

/**
 * A reply that is read while it arrives. It has the members of a `Response`, which fill in as it
 * does. Each iterator replays what has come and then follows live, so leaving one early loses nothing.
 */
export class StreamResponse<Answer = unknown> extends BaseResponse<Answer> {
  readonly #live: LiveReply;

  /** Streams come from calls. */
  constructor(turn: Turn) {
    super(turn);
    // A tool loop may have gone on without streaming, from an error's response.
    this.#live = turn.live ?? LiveReply.of(turn.reply!.message);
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
    return this[TURN].isWhole;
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
    const answer = new PartialAnswer("structuredStream()", this[TURN].conversation.format);
    return partialAnswers(this.#live.log, answer, this);
  }

  /** One stream for each part. A part that you skip is passed over. */
  streams(): AsyncIterableIterator<PartStream> {
    return partStreams(this.#live.log, (index) => (this.#live.accumulator ?? this).content[index]!);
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
  finish(): Promise<void> {
    this[TURN].run.reader?.release();
    return this[TURN].settle();
  }

  /** Stops the request, its tools and its tool loop, and frees the connection. Readers get an `AbortError`. */
  abort(reason?: unknown): void {
    this.#live.controller.abort(reason);
    this[TURN].passAbortOn();
  }

  protected get [KIND](): ResponseKind {
    return STREAMED;
  }
}

export const STREAMED = {
  async send<Answer>(outgoing: Outgoing, previous?: Response): Promise<StreamResponse<Answer>> {
    const turn = new Response(outgoing)[TURN];
    const live = (turn.live = new LiveReply(turn));
    // The turn keeps a failure for whoever reads or awaits the stream.
    sendRequest(turn, previous).catch(() => undefined);
    await live.opening.passed;
    if (turn.failure && !live.hasContent) throw turn.failure.error;
    return STREAMED.viewOf(turn) as StreamResponse<Answer>;
  },
  viewOf: (turn: Turn): StreamResponse => (turn.stream ??= new StreamResponse(turn)),
};
