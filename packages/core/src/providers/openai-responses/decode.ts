import type { Response, ResponseStreamEvent } from "openai/resources/responses/responses";
import { FinishReason } from "../../messages/chunks";
import type { JsonSource } from "../../schema/exact-numbers";
import { Decoder } from "../shared/decoder";
import { ReportedFailure } from "../shared/failures";
import { OutputItems } from "./output-items";

export class ResponsesDecoder extends Decoder {
  isComplete = false;
  #response: Response | undefined;
  readonly #items = new OutputItems(this.queue);

  whole(response: Response, source: JsonSource): void {
    this.#finish(response, "completed");
    for (const item of response.output) this.#items.addWhole(item, source);
  }

  event(event: ResponseStreamEvent, source: JsonSource): void {
    const items = this.#items;
    switch (event.type) {
      case "response.output_text.delta":
      case "response.refusal.delta":
        return items.write(event, "text", event.delta);
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
        return items.write(event, "thought", event.delta);
      case "response.function_call_arguments.delta":
        return items.callAt(event).add(source.textOf(event.delta));
      case "response.function_call_arguments.done":
        return items.callAt(event).args.replace(source.textOf(event.arguments));
      case "response.content_part.done":
      case "response.reasoning_summary_part.done":
        return items.endPart(event);
      case "response.output_item.added":
        return items.start(event.output_index, event.item);
      case "response.output_item.done":
        return items.finish(event.output_index, event.item, source);
      case "response.completed":
      case "response.incomplete":
      case "response.failed":
        this.#finish(event.response, event.type.slice("response.".length));
        return items.reconcile(event.response.output ?? [], source);
    }
  }

  end(): void {
    const { status, incomplete_details: details, usage } = this.#response!;
    const items = this.#items.close();
    const isRefusal =
      details?.reason === "content_filter" ||
      items.some(
        (item) => item.type === "message" && item.content?.some(({ type }) => type === "refusal"),
      );
    const isCut = status === "incomplete" || details?.reason || this.#items.hasUnfinishedCall;
    const finishReason = isRefusal
      ? FinishReason.REFUSAL
      : isCut
        ? FinishReason.MAX_TOKENS
        : undefined;
    this.queue.end(finishReason);
    const output = this.#items.withoutRepeats();
    const counts = usage && {
      input: usage.input_tokens,
      output: usage.output_tokens,
      cacheRead: usage.input_tokens_details?.cached_tokens,
      cacheWrite: usage.input_tokens_details?.cache_write_tokens,
      reasoning: usage.output_tokens_details?.reasoning_tokens,
      searches: output.filter(({ type }) => type === "web_search_call").length,
      raw: usage,
    };
    this.writer.finish(finishReason, counts, { output });
  }

  /** @param implied The status that the event's own type stands for. */
  #finish(response: Response, implied: string): void {
    const status = implied === "completed" ? (response.status?.toLowerCase() ?? implied) : implied;
    if (response.error || (status !== "completed" && status !== "incomplete"))
      throw new ReportedFailure(response.error ?? `the response is ${status}`);
    this.#response = { ...response, status };
    this.isComplete = true;
  }
}
