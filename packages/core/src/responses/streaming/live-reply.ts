import type { Chunk } from "../../messages/chunks";
import type { AssistantPart } from "../../messages/content";
import { registerCalls } from "../../tools/dispatch";
import type { Round } from "../../tools/round";
import { Accumulator, type Reply } from "../accumulator";
import type { RetryFailure, Sink } from "../conversation";
import { StreamRestarted } from "../errors";
import { ChunkLog, gate } from "./chunk-log";

/** The receiving end of a streamed request, across its attempts. */
export class LiveReply implements Sink {
  log = new ChunkLog();
  accumulator: Accumulator | undefined;
  readonly opening = gate();
  #isDraining = false;

  /** @param round The finished reply's round, which a call that was seen early has to wait for. */
  constructor(private readonly round: () => Promise<Round>) {}

  get hasContent(): boolean {
    return this.log.chunks.length > 0;
  }

  begin(accumulator: Accumulator): void {
    // Middleware has sent the request again.
    this.restart(undefined);
    this.accumulator = accumulator;
  }

  add(chunk: Chunk): Promise<void> | undefined {
    const content = this.accumulator!.add(chunk);
    if (content || chunk.type === "stream_open_chunk") this.opening.open();
    const part = content?.type === "tool_call_end_chunk" ? this.accumulator!.lastPart : undefined;
    if (part?.type === "tool_call") registerCalls([part], this.round);
    return content && this.log.push(content);
  }

  restart(failure: RetryFailure | undefined): void {
    if (!this.hasContent) return;
    this.log.fail(new StreamRestarted(failure), true);
    this.log = new ChunkLog();
    this.accumulator = undefined;
    if (this.#isDraining) this.log.drain();
  }

  drain(): void {
    this.#isDraining = true;
    this.log.drain();
  }

  /** Where middleware answered in the provider's place, its reply is played out as chunks. */
  complete({ message, providerId, modelId }: Reply): void {
    if (!this.hasContent) {
      this.accumulator = new Accumulator(providerId, modelId, message.providerModelName, true);
      for (const chunk of message.content.flatMap(chunksOf)) void this.add(chunk);
    }
    this.log.close();
  }
}

function chunksOf(part: AssistantPart): Chunk[] {
  const delta =
    part.type === "text" ? part.text : part.type === "thought" ? part.thought : part.args;
  const start: Chunk =
    part.type === "tool_call"
      ? { type: "tool_call_start_chunk", id: part.id, name: part.name }
      : { type: `${part.type}_start_chunk`, ...("commentary" in part && { commentary: true }) };
  return [start, { type: `${part.type}_chunk`, delta }, { type: `${part.type}_end_chunk` }];
}
