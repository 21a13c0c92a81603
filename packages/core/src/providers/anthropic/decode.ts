import type {
  ContentBlock,
  Message,
  RawContentBlockDelta,
  RawMessageStreamEvent,
  StopReason,
  Usage as WireUsage,
} from "@anthropic-ai/sdk/resources/messages";
import { FinishReason } from "../../messages/chunks";
import { ReportedFailure } from "../shared/failures";
import { type PartWriter, toUsage } from "../shared/part-writer";
import type { Decoder } from "../shared/reply-reader";

const FINISH_REASONS: Partial<Record<StopReason, FinishReason>> = {
  max_tokens: FinishReason.MAX_TOKENS,
  refusal: FinishReason.REFUSAL,
  model_context_window_exceeded: FinishReason.CONTEXT_LENGTH_EXCEEDED,
  // Still paused when the continuations ran out, so it is as unfinished as a cut reply.
  pause_turn: FinishReason.MAX_TOKENS,
};

/** Decodes one turn, which may take several requests if the server pauses it. */
export class MessagesDecoder implements Decoder {
  isComplete = false;
  /** Whether the turn is over. */
  isFinal = false;
  readonly blocks: ContentBlock[] = [];
  readonly #usages: Partial<WireUsage>[] = [];
  #stopReason: StopReason | null = null;
  #inputJson = "";

  constructor(
    private readonly writer: PartWriter,
    private pausesLeft: number,
  ) {}

  whole({ content, stop_reason: stopReason, usage }: Message): void {
    this.#stopReason = stopReason;
    if (usage) this.#usages.push(usage);
    for (const block of content) {
      this.#start(block);
      this.#stop();
    }
  }

  event(event: RawMessageStreamEvent): void {
    switch (event.type) {
      case "message_start":
        return this.whole(event.message);
      case "content_block_start":
        return this.#start(event.content_block);
      case "content_block_delta":
        return this.#extend(event.delta);
      case "content_block_stop":
        return this.#stop();
      case "message_delta": {
        this.#stopReason = event.delta.stop_reason;
        // These counts are cumulative.
        const given = Object.entries(event.usage ?? {}).filter(([, count]) => count !== null);
        if (given.length > 0)
          this.#usages.push({ ...this.#usages.pop(), ...Object.fromEntries(given) });
        return;
      }
      case "message_stop":
        this.isComplete = true;
    }
  }

  end(): void {
    const stop = this.#stopReason;
    this.isComplete = false;
    if (stop === "schema_enforcement_failed")
      throw new ReportedFailure({
        code: stop,
        message: "the model's call did not fit its strict schema",
      });
    if (stop === "pause_turn" && this.pausesLeft-- > 0) return;
    this.isFinal = true;

    const sum = (read: (usage: Partial<WireUsage>) => number | null | undefined): number =>
      this.#usages.reduce((total, usage) => total + (read(usage) ?? 0), 0);
    const [cacheRead, cacheWrite] = [
      sum((usage) => usage.cache_read_input_tokens),
      sum((usage) => usage.cache_creation_input_tokens),
    ];
    const counts = {
      input: sum((usage) => usage.input_tokens) + cacheRead + cacheWrite,
      output: sum((usage) => usage.output_tokens),
      reasoning: sum((usage) => usage.output_tokens_details?.thinking_tokens),
      searches: sum((usage) => usage.server_tool_use?.web_search_requests),
      cacheRead,
      cacheWrite,
    };
    const raw = this.#usages.at(-1);
    this.writer.finish(stop ? FINISH_REASONS[stop] : undefined, raw && toUsage(counts, raw), {
      blocks: this.blocks,
    });
  }

  #start(block: ContentBlock): void {
    this.blocks.push(block);
    this.#inputJson = "";
    if (block.type === "text") this.writer.text(block.text);
    else if (block.type === "thinking") this.writer.thought(block.thinking);
    else if (block.type === "tool_use") this.writer.call(block.id, block.name);
  }

  #extend(delta: RawContentBlockDelta): void {
    const block = this.blocks.at(-1)!;
    if (delta.type === "input_json_delta") {
      this.#inputJson += delta.partial_json;
      if (block.type === "tool_use") this.writer.args(delta.partial_json);
    } else if (block.type === "text") {
      if (delta.type === "citations_delta") (block.citations ??= []).push(delta.citation);
      if (delta.type !== "text_delta") return;
      block.text += delta.text;
      this.writer.text(delta.text);
    } else if (block.type === "thinking") {
      if (delta.type === "signature_delta")
        block.signature = (block.signature ?? "") + delta.signature;
      if (delta.type !== "thinking_delta") return;
      block.thinking += delta.thinking;
      this.writer.thought(delta.thinking);
    }
  }

  #stop(): void {
    const block = this.blocks.at(-1)!;
    if (block.type === "tool_use" && this.#inputJson === "") this.writer.args(block.input);
    // A call of ours is replayed from its checked text. The server's own tools need their input here.
    if (block.type === "server_tool_use" && this.#inputJson.endsWith("}"))
      block.input = JSON.parse(this.#inputJson);
    // Citations split one passage into many text blocks, which stay one part.
    if (block.type !== "text") this.writer.close();
  }
}
