import type {
  Response,
  ResponseOutputItem,
  ResponseStreamEvent,
} from "openai/resources/responses/responses";
import { FinishReason } from "../../messages/chunks";
import { ReportedFailure } from "../shared/failures";
import { type PartWriter, toUsage } from "../shared/part-writer";
import type { Decoder } from "../shared/reply-reader";

/**
 * Passes on the deltas of one item at a time, and writes any other item when it is done. Items are
 * known by their index, since some servers change ids between events.
 */
export class ResponsesDecoder implements Decoder {
  isComplete = false;
  #response: Response | undefined;
  readonly #added = new Map<number, ResponseOutputItem>();
  readonly #done = new Map<number, ResponseOutputItem>();
  /** The item whose deltas are going out, and those that had a delta while it was another's turn. */
  #live: number | undefined;
  readonly #waiting = new Set<number>();
  readonly #queued: ResponseOutputItem[] = [];
  /** In the order written, which is the order of the reply's calls. */
  readonly #output: ResponseOutputItem[] = [];

  constructor(private readonly writer: PartWriter) {}

  whole(response: Response): void {
    this.#finish(response);
    for (const item of response.output) this.#write(item);
  }

  event(event: ResponseStreamEvent): void {
    switch (event.type) {
      case "response.output_text.delta":
      case "response.refusal.delta":
        return this.#takesTurn(event.output_index) ? this.writer.text(event.delta) : undefined;
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
        return this.#takesTurn(event.output_index) ? this.writer.thought(event.delta) : undefined;
      case "response.function_call_arguments.delta":
        return event.delta !== "" && this.#takesTurn(event.output_index)
          ? this.writer.args(event.delta)
          : undefined;
      case "response.content_part.done":
      case "response.reasoning_summary_part.done":
        return event.output_index === this.#live ? this.writer.close() : undefined;
      case "response.output_item.added":
        return void this.#added.set(event.output_index, event.item);
      case "response.output_item.done":
        return this.#itemDone(event.output_index, event.item);
      case "response.completed":
      case "response.incomplete":
      case "response.failed":
        this.#finish(event.response);
        // A cut item gets no event of its own.
        return (event.response.output ?? []).forEach(
          (item, index) => this.#done.has(index) || this.#itemDone(index, item),
        );
      default:
    }
  }

  end(): void {
    const { status, incomplete_details: details, usage } = this.#response!;
    const output = this.#output;
    if (this.#live !== undefined) this.#itemDone(this.#live, this.#added.get(this.#live)!);
    const isRefusal =
      details?.reason === "content_filter" ||
      output.some(
        (item) => item.type === "message" && item.content.some(({ type }) => type === "refusal"),
      );
    const finishReason = isRefusal
      ? FinishReason.REFUSAL
      : status === "incomplete"
        ? FinishReason.MAX_TOKENS
        : undefined;
    const counts = usage && {
      input: usage.input_tokens,
      output: usage.output_tokens,
      cacheRead: usage.input_tokens_details?.cached_tokens,
      cacheWrite: usage.input_tokens_details?.cache_write_tokens,
      reasoning: usage.output_tokens_details?.reasoning_tokens,
      searches: output.filter(({ type }) => type === "web_search_call").length,
    };
    this.writer.finish(finishReason, counts ? toUsage(counts, usage) : undefined, { output });
  }

  #finish(response: Response): void {
    if (response.error || !/^(completed|incomplete)$/.test(response.status ?? "completed")) {
      throw new ReportedFailure(response.error ?? `the response is ${response.status}`);
    }
    this.#response = response;
    this.isComplete = true;
  }

  #takesTurn(index: number): boolean {
    if (this.#live === undefined && !this.#waiting.has(index)) {
      this.#live = index;
      const item = this.#added.get(index);
      if (item?.type === "function_call") this.writer.call(item.call_id, item.name);
    }
    if (this.#live !== index) this.#waiting.add(index);
    return this.#live === index;
  }

  #itemDone(index: number, item: ResponseOutputItem): void {
    this.#done.set(index, item);
    if (index === this.#live) {
      this.#live = undefined;
      this.writer.close();
      this.#output.push(item);
    } else this.#queued.push(item);
    if (this.#live === undefined) for (const next of this.#queued.splice(0)) this.#write(next);
  }

  #write(item: ResponseOutputItem): void {
    const { writer } = this;
    this.#output.push(item);
    if (item.type === "function_call") {
      writer.call(item.call_id, item.name);
      writer.args(item.arguments);
    }
    const pieces =
      item.type === "message"
        ? item.content
        : item.type === "reasoning"
          ? [...(item.summary ?? []), ...(item.content ?? [])]
          : [];
    for (const piece of pieces) {
      writer[item.type === "message" ? "text" : "thought"](
        piece.type === "refusal" ? piece.refusal : piece.text,
      );
      writer.close();
    }
    writer.close();
  }
}
