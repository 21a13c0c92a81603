import type { Chunk, FinishReason, Usage } from "../../messages/chunks";
import type { Emit } from "../provider";

const END_CHUNKS = {
  text: "text_end_chunk",
  commentary: "text_end_chunk",
  thought: "thought_end_chunk",
  call: "tool_call_end_chunk",
} as const;

/** Emits deltas with the start and end chunks that belong around them. */
export class PartWriter {
  #open: keyof typeof END_CHUNKS | undefined;
  #behind: Promise<void> | undefined;

  constructor(private readonly sink: Emit) {}

  text(delta: unknown): void {
    if (typeof delta !== "string" || delta === "") return;
    if (this.#open !== "text") this.#start("text", { type: "text_start_chunk" });
    this.emit({ type: "text_chunk", delta });
  }

  commentary(delta: unknown): void {
    if (typeof delta !== "string" || delta === "") return;
    if (this.#open !== "commentary")
      this.#start("commentary", { type: "text_start_chunk", commentary: true });
    this.emit({ type: "text_chunk", delta });
  }

  thought(delta: unknown): void {
    if (typeof delta !== "string" || delta === "") return;
    if (this.#open !== "thought") this.#start("thought", { type: "thought_start_chunk" });
    this.emit({ type: "thought_chunk", delta });
  }

  call(id: unknown, name: unknown): void {
    this.#start("call", { type: "tool_call_start_chunk", id: stringOf(id), name: stringOf(name) });
  }

  args(delta: string): void {
    if (delta !== "") this.emit({ type: "tool_call_chunk", delta });
  }

  /** @param whole The part's text, where its deltas do not add up to it. */
  close(whole?: string): void {
    if (this.#open) this.emit({ type: END_CHUNKS[this.#open], whole });
    this.#open = undefined;
  }

  finish(
    finishReason: FinishReason | undefined,
    counts: Counts | null | undefined,
    rawMessage: unknown,
  ): void {
    this.close();
    if (finishReason) this.emit({ type: "finish_reason_chunk", finishReason });
    if (counts) this.emit({ type: "usage_chunk", usage: toUsage(counts) });
    this.emit({ type: "raw_message_chunk", rawMessage });
  }

  emit(chunk: Chunk): void {
    this.#behind = this.sink(chunk) ?? this.#behind;
  }

  /** What to wait for before reading on, if the reader has fallen behind since this was last asked. */
  takeBackPressure(): Promise<void> | undefined {
    const behind = this.#behind;
    this.#behind = undefined;
    return behind;
  }

  #start(kind: keyof typeof END_CHUNKS, chunk: Chunk): void {
    this.close();
    this.#open = kind;
    this.emit(chunk);
  }
}

export function stringOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

type Counted = "input" | "output" | "cacheRead" | "cacheWrite" | "reasoning" | "searches";

/** What a reply used, with the provider's own figures as `raw`. */
export type Counts = Partial<Record<Counted, number | null>> & { raw: unknown };

function toUsage({
  input,
  output,
  cacheRead,
  cacheWrite,
  reasoning,
  searches,
  raw,
}: Counts): Usage {
  return {
    inputTokens: input ?? 0,
    outputTokens: output ?? 0,
    cacheReadTokens: cacheRead ?? 0,
    cacheWriteTokens: cacheWrite ?? 0,
    reasoningTokens: reasoning ?? 0,
    totalTokens: (input ?? 0) + (output ?? 0),
    providerToolUsage: searches ? [{ name: "web_search", callCount: searches }] : null,
    raw,
  };
}
