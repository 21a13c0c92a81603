import type {
  ContentBlock,
  Message,
  RawContentBlockDelta,
  RawMessageStreamEvent,
  StopReason,
  Usage as WireUsage,
} from "@anthropic-ai/sdk/resources/messages";
import { FinishReason } from "../../messages/chunks";
import type { JsonSource } from "../../schema/exact-numbers";
import type { Emit } from "../provider";
import { Decoder } from "../shared/decoder";
import { isEnding, readEnding } from "../shared/endings";
import { ReportedFailure } from "../shared/failures";
import type { Passage } from "../shared/part-queue";
import type { QueuedCall } from "../shared/queued-call";

/** A content block, with the part that it becomes. */
interface Entry {
  readonly block: ContentBlock;
  readonly call: QueuedCall | undefined;
  readonly passage: Passage;
  /** The JSON of its input: for a call what its start gave, and for a server's tool its deltas. */
  input: string;
}

/** Decodes one turn, which may take several requests if the server pauses it. */
export class MessagesDecoder extends Decoder {
  isComplete = false;
  /** Whether the turn is over. */
  isFinal = false;
  readonly #entries: Entry[] = [];
  readonly #byIndex = new Map<number, Entry>();
  readonly #unstopped = new Set<Entry>();
  readonly #usages: Partial<WireUsage>[] = [];
  #stopReason: StopReason | null = null;

  constructor(
    emit: Emit,
    private pausesLeft: number,
  ) {
    super(emit);
  }

  get blocks(): ContentBlock[] {
    return this.#entries.filter(({ call }) => !call?.isRepeat).map(({ block }) => block);
  }

  whole({ content, stop_reason: stopReason, usage }: Message, source: JsonSource): void {
    this.#stopReason = stopReason;
    if (usage) this.#usages.push(usage);
    for (const block of content) this.#stop(this.#start(block, source), true);
  }

  event(event: RawMessageStreamEvent, source: JsonSource): void {
    switch (event.type) {
      case "message_start":
        if ([...this.#unstopped].some(({ call }) => call))
          throw new ReportedFailure("the reply began again in the middle of a call");
        return this.whole(event.message, source);
      case "content_block_start": {
        const replaced = this.#byIndex.get(event.index);
        if (replaced) this.#stop(replaced);
        return void this.#byIndex.set(event.index, this.#start(event.content_block, source));
      }
      case "content_block_delta":
        // A delta for an unknown block throws here. Skipping it could leave a call without its arguments.
        return this.#extend(this.#byIndex.get(event.index)!, event.delta);
      case "content_block_stop": {
        const entry = this.#byIndex.get(event.index);
        return entry && this.#stop(entry);
      }
      case "message_delta": {
        this.#stopReason = event.delta.stop_reason ?? this.#stopReason;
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
    for (const entry of this.#unstopped) this.#stop(entry);
    this.#byIndex.clear();
    if (stop === "pause_turn" && this.pausesLeft-- > 0) return;
    // A reply that is still paused after the last continuation is as unfinished as one that was cut off.
    const finishReason = stop === "pause_turn" ? FinishReason.MAX_TOKENS : readEnding(stop);
    this.isFinal = true;
    this.queue.end(finishReason, isEnding(stop));

    const sum = (read: (usage: Partial<WireUsage>) => number | null | undefined): number =>
      this.#usages.reduce((total, usage) => total + (read(usage) ?? 0), 0);
    const cacheRead = sum((usage) => usage.cache_read_input_tokens);
    const cacheWrite = sum((usage) => usage.cache_creation_input_tokens);
    const raw = this.#usages.at(-1);
    const counts = raw && {
      input: sum((usage) => usage.input_tokens) + cacheRead + cacheWrite,
      output: sum((usage) => usage.output_tokens),
      reasoning: sum((usage) => usage.output_tokens_details?.thinking_tokens),
      searches: sum((usage) => usage.server_tool_use?.web_search_requests),
      cacheRead,
      cacheWrite,
      raw,
    };
    this.writer.finish(finishReason, counts, { blocks: this.blocks });
  }

  #start(block: ContentBlock, source: JsonSource): Entry {
    const isCall = block.type === "tool_use";
    const entry: Entry = {
      block,
      call: isCall ? this.queue.call(block.id, block.name) : undefined,
      passage: this.queue.passage(),
      input: isCall ? source.textOf(block.input) : "",
    };
    this.#entries.push(entry);
    this.#unstopped.add(entry);
    if (block.type === "text") entry.passage.add("text", block.text);
    else if (block.type === "thinking") entry.passage.add("thought", block.thinking);
    return entry;
  }

  #extend(entry: Entry, delta: RawContentBlockDelta): void {
    const { block, call, passage } = entry;
    if (delta.type === "input_json_delta") {
      if (call) call.add(delta.partial_json);
      else if (block.type === "text" || block.type === "thinking") throw new TypeError("No call.");
      else entry.input += delta.partial_json;
    } else if (block.type === "text") {
      if (delta.type === "citations_delta") (block.citations ??= []).push(delta.citation);
      if (delta.type !== "text_delta") return;
      block.text += delta.text;
      passage.add("text", delta.text);
    } else if (block.type === "thinking") {
      if (delta.type === "signature_delta")
        block.signature = (block.signature ?? "") + delta.signature;
      if (delta.type !== "thinking_delta") return;
      block.thinking += delta.thinking;
      passage.add("thought", delta.thinking);
    }
  }

  /** @param cameWhole Whether the block was not streamed. */
  #stop(entry: Entry, cameWhole = false): void {
    const { block, call, passage, input } = entry;
    if (!this.#unstopped.delete(entry)) return;
    if (call) {
      if (cameWhole) return call.settle(input);
      // A streamed call starts with an empty input, which says nothing of its arguments.
      if (call.args.isBlank && input !== "{}") call.add(input);
      return call.stop();
    }
    // A call of ours is replayed from its checked text. The server's own tools need their input here.
    if (block.type === "server_tool_use" && input.endsWith("}")) block.input = JSON.parse(input);
    // Citations split one passage into many text blocks, which stay one part.
    if (block.type !== "text") passage.endPart();
    passage.stop();
  }
}
