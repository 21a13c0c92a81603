import type { llm } from "toolscope";
import { type Gate, gate, type ToolRole } from "toolscope/integration";
import type { Exchange } from "../log/exchange";
import type { Entry } from "../log/form";

const MAX_BATCH = 512;

/** The reply that a chunk belongs to. */
export interface ReplyPlace {
  readonly id: string;
  /** For a sub-agent's reply, the id of the call that it works for. */
  readonly parent?: string | undefined;
}

/** What a browser is shown of a run: its entries and, on the process that runs it, what is not stored. */
export type Update =
  | Entry
  | {
      readonly type: "chunk";
      readonly reply: ReplyPlace;
      readonly chunk: llm.ContentChunk;
      /** Set on the start of one of the agent's own tool calls. */
      readonly role?: ToolRole | undefined;
    }
  | { readonly type: "restart"; readonly reply: ReplyPlace }
  | { readonly type: "start"; readonly call: string }
  | { readonly type: "progress"; readonly call: string; readonly value: unknown };

/** One reader's view of a run. */
export interface Following {
  /** The run belongs to the last of them. */
  readonly exchanges: readonly Exchange[];
  /** Whether it begins at the user's message, as after a reload. */
  readonly isReplay: boolean;
  /** What the browser has already shown. */
  readonly shown: readonly Update[];
  /** The rest, until the run ends. An empty batch only says that it is still going. */
  readonly batches: AsyncIterable<readonly Update[]>;
}

/** The updates of a run in this process. Any number of readers replay and follow it, and none holds it up. */
export class Feed {
  readonly #updates: (Update | undefined)[];
  readonly #earlier: number;
  /** Where each call's latest progress stands. */
  readonly #progress = new Map<string, number>();
  #isClosed = false;
  #arrival: Gate | undefined;

  constructor(private readonly exchanges: readonly Exchange[]) {
    this.#updates = [...exchanges.at(-1)!.entries];
    this.#earlier = this.#updates.length;
  }

  push(update: Update): void {
    if (update.type === "progress") {
      // Only the latest is kept, so that a tool which reports often does not fill the memory.
      const last = this.#progress.get(update.call);
      if (last !== undefined) this.#updates[last] = undefined;
      this.#progress.set(update.call, this.#updates.length);
    }
    this.#updates.push(update);
    this.wake();
  }

  wake(): void {
    this.#arrival?.open();
    this.#arrival = undefined;
  }

  close(): void {
    this.#isClosed = true;
    this.wake();
  }

  follow(isReplay: boolean): Following {
    const start = isReplay ? 0 : this.#earlier;
    const { exchanges } = this;
    return { exchanges, isReplay, shown: this.#slice(0, start), batches: this.#from(start) };
  }

  async *#from(start: number): AsyncGenerator<readonly Update[]> {
    for (let position = start; position < this.#updates.length || !this.#isClosed;) {
      if (position === this.#updates.length) await (this.#arrival ??= gate()).passed;
      const end = Math.min(this.#updates.length, position + MAX_BATCH);
      yield this.#slice(position, end);
      position = end;
    }
  }

  #slice(start: number, end: number): Update[] {
    return this.#updates.slice(start, end).filter((update) => update !== undefined);
  }
}
