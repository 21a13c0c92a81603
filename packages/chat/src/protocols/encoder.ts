import { llm } from "toolscope";
import { chunksOf, type ToolRole } from "toolscope/integration";
import type { Call, Exchange } from "../log/exchange";
import { type EndEntry, partId, type ReplyEntry, type SavedOutput } from "../log/form";
import type { ReplyPlace, Update } from "../runs/feed";

/** A text, a thought or a tool call, while it arrives. */
export interface Part {
  readonly id: string;
  readonly reply: ReplyPlace;
  readonly kind: llm.ContentChunk["contentType"];
  /** For a tool call. */
  readonly name: string;
  readonly role: ToolRole | undefined;
  text: string;
}

/** A reply that has begun and is not stored yet. */
interface OpenReply {
  count: number;
  part: Part | undefined;
  readonly calls: Map<string, Part>;
}

/**
 * Turns one exchange's updates into a protocol's events. It keeps the order that every protocol
 * needs: each part starts and ends once, whether it came live, from the store, or broke off.
 */
export abstract class Encoder<Event> {
  /** How the latest run has ended. Undefined while it has not, or if it has paused. */
  protected end: EndEntry | undefined;
  /** The calls that the latest run has paused for. */
  protected asked: readonly Call[] = [];
  /** The whole replies that it has read. */
  protected readonly replies: ReplyEntry[] = [];
  #events: Event[] = [];
  readonly #open = new Map<string, OpenReply>();

  constructor(protected readonly exchange: Exchange) {}

  /**
   * Begins a stream. What was read before is taken as shown.
   * @param isReplay Whether the client may have loaded some of what follows.
   */
  abstract open(isReplay: boolean): void;
  /** Ends a stream. */
  abstract close(): void;
  protected abstract partStarted(part: Part): void;
  protected abstract partGrew(part: Part, delta: string): void;
  protected abstract partEnded(part: Part): void;
  /** The reply of a tool call is whole, so the call may now run. */
  protected abstract callProposed(call: Call): void;
  /** The reply of a tool call broke off, so the call will never run. */
  protected abstract callDropped(part: Part): void;
  protected abstract callStarted(call: Call): void;
  protected abstract callProgressed(call: Call, value: unknown): void;
  protected abstract callEnded(call: Call, output: SavedOutput): void;
  /** A reply is being sent again, so what came of it does not count. */
  protected abstract restarted(reply: ReplyPlace): void;
  protected abstract paused(): void;

  /** The events since it was last asked. */
  take(): Event[] {
    const events = this.#events;
    this.#events = [];
    return events;
  }

  read(update: Update): void {
    switch (update.type) {
      case "chunk":
        return this.#readChunk(update.reply, update.chunk, update.role);
      case "restart":
        this.#breakOff(update.reply.id);
        return this.restarted(update.reply);
      case "reply":
        return this.#readReply(update);
      case "start":
      case "write":
        return this.callStarted(this.callOf(update.call));
      case "progress":
        return this.callProgressed(this.callOf(update.call), update.value);
      case "output":
        for (const [id, { part }] of this.#open)
          if (part?.reply.parent === update.call) this.#breakOff(id);
        return this.callEnded(this.callOf(update.call), update.output);
      case "answer":
        this.asked = [];
        return;
      case "pause":
        this.asked = update.approvals.map(({ call }) => this.callOf(call));
        return this.paused();
      case "end":
        for (const id of this.#open.keys()) this.#breakOff(id);
        [this.end, this.asked] = [update, []];
    }
  }

  protected emit(event: Event): void {
    this.#events.push(event);
  }

  protected callOf(id: string): Call {
    return this.exchange.calls.get(id)!;
  }

  #readChunk(place: ReplyPlace, chunk: llm.ContentChunk, role?: ToolRole, position?: number): void {
    let reply = this.#open.get(place.id);
    if (!reply) this.#open.set(place.id, (reply = { count: 0, part: undefined, calls: new Map() }));
    if ("delta" in chunk) {
      reply.part!.text += chunk.delta;
      if (chunk.delta) this.partGrew(reply.part!, chunk.delta);
    } else if (reply.part) {
      this.partEnded(reply.part);
      reply.part = undefined;
    } else {
      const id = partId(place.id, position ?? reply.count++);
      const name = "name" in chunk ? chunk.name : "";
      reply.part = { id, reply: place, kind: chunk.contentType, name, role, text: "" };
      if (chunk.contentType === "tool_call") reply.calls.set(id, reply.part);
      this.partStarted(reply.part);
    }
  }

  /** What was not streamed is played now. Middleware may have put other calls in the place of those that were. */
  #readReply(entry: ReplyEntry): void {
    this.replies.push(entry);
    const streamed = this.#open.get(entry.id);
    if (streamed?.part) this.partEnded(streamed.part);
    if (streamed) streamed.part = undefined;
    for (const [position, part] of entry.message.content.entries()) {
      const call = this.exchange.calls.get(partId(entry.id, position));
      if (call ? !streamed?.calls.has(call.id) : !streamed)
        for (const chunk of chunksOf([part])) this.#readChunk(entry, chunk, call?.role, position);
    }
    const calls = this.exchange.callsOf(entry);
    for (const { id } of calls) this.#open.get(entry.id)!.calls.delete(id);
    this.#breakOff(entry.id);
    for (const call of calls) this.callProposed(call);
  }

  #breakOff(replyId: string): void {
    const { part, calls } = this.#open.get(replyId) ?? {};
    this.#open.delete(replyId);
    if (part) this.partEnded(part);
    for (const call of calls?.values() ?? []) this.callDropped(call);
  }
}

export const DROPPED = "The reply broke off, so this call did not run.";

/** Exactly what the model was sent of an output. */
export function modelTextOf(output: SavedOutput): string {
  return new llm.ToolOutput(output).modelText;
}
