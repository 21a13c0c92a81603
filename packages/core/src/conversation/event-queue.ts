import type { RunEvent } from "../environment/events";
import { type Gate, gate } from "../execution/gate";
import type { ToolCall } from "../messages/content";
import { MAX_UNREAD } from "./streaming/chunk-log";

/** The events of a run that its reader has not had yet. One that has been read is not kept. */
export class EventQueue {
  /** Whether events have been thrown away, since nobody was going to read them. */
  hasDiscarded = false;
  /** Until there is a reader, events wait for one and nothing is held back. */
  hasReader = false;
  #incoming: RunEvent[];
  #reading: RunEvent[] = [];
  #position = 0;
  /** Where in `#incoming` each tool's latest progress stands, while the reader is too far behind. */
  readonly #progress = new Map<ToolCall, number>();
  #isReleased = false;
  #arrival: Gate | undefined;
  #room: Gate | undefined;

  constructor(earlier: RunEvent[]) {
    this.#incoming = earlier;
  }

  get #unread(): number {
    return this.#incoming.length + this.#reading.length - this.#position;
  }

  /** Returns a promise to wait for, if the reader is too far behind. */
  push(event: RunEvent): Promise<void> | undefined {
    if (this.#isReleased && !this.hasReader) {
      this.hasDiscarded = true;
      this.#incoming.length = 0;
      return undefined;
    }
    const isBehind = this.#unread > MAX_UNREAD;
    // A tool cannot be held back as a provider can, so its newer progress replaces the older.
    const reporter = isBehind ? reporterOf(event) : undefined;
    const position = (reporter && this.#progress.get(reporter)) ?? this.#incoming.length;
    if (reporter) this.#progress.set(reporter, position);
    this.#incoming[position] = event;
    this.#arrival?.open();
    this.#arrival = undefined;
    return isBehind && this.hasReader && !this.#isReleased
      ? (this.#room ??= gate()).passed
      : undefined;
  }

  /** Undefined if no event is waiting. */
  take(): RunEvent | undefined {
    if (this.#position === this.#reading.length) {
      if (this.#incoming.length === 0) return undefined;
      [this.#reading, this.#incoming, this.#position] = [this.#incoming, [], 0];
      this.#progress.clear();
    }
    if (this.#room && this.#unread <= MAX_UNREAD / 2) this.#makeRoom();
    return this.#reading[this.#position++];
  }

  arrival(): Promise<void> {
    return (this.#arrival ??= gate()).passed;
  }

  /** Lets the run go on to its end, whether or not anyone reads. */
  release(): void {
    this.#isReleased = true;
    this.#makeRoom();
  }

  #makeRoom(): void {
    this.#room?.open();
    this.#room = undefined;
  }
}

function reporterOf(event: RunEvent): ToolCall | undefined {
  if (event.type === "nested") return reporterOf(event.event);
  return event.type === "tool_progress" ? event.toolCall : undefined;
}
