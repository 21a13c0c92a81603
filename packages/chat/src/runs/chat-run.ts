import { llm } from "toolscope";
import type { LiveRun } from "./live-run";

/** A run of a chat. It is read as an `llm.Run` is, and it ends only once its end is stored. */
export class ChatRun implements AsyncIterable<llm.RunEvent> {
  readonly #run: llm.Run<llm.StreamResponse>;
  readonly #live: LiveRun;

  /** Runs come from `chats.send` and `chats.decide`. */
  constructor(run: llm.Run<llm.StreamResponse>, live: LiveRun) {
    this.#run = run;
    this.#live = live;
  }

  /** The `runId` of its `run_start`. */
  get id(): string {
    return this.#run.id;
  }

  /** The tokens since the user's message, those of sub-agents included. */
  get usage(): llm.TotalUsage {
    return this.#run.usage;
  }

  /** The US dollars since the user's message. Null if a price or a usage is unknown. */
  get cost(): number | null {
    return this.#run.cost;
  }

  /** The latest response. After a stop or a failure, it has any text that did arrive. */
  get response(): llm.StreamResponse {
    return this.#run.response;
  }

  /** Every event, up to `run_end`. Leaving the loop early stops the run. */
  async *[Symbol.asyncIterator](): AsyncIterableIterator<llm.RunEvent> {
    for await (const event of this.#untilStored(this.#run[Symbol.asyncIterator]())) {
      if (event.type === "run_end") await this.#stored();
      yield event;
    }
  }

  /** The text of all its replies, with `separator` after each text part. It throws if the run is stopped or fails. */
  textStream(separator?: string): AsyncIterableIterator<string> {
    return this.#untilStored(this.#run.textStream(separator));
  }

  /** Stops the run. A write that is running is allowed to finish first. */
  abort(): void {
    this.#live.stop();
  }

  /** Waits for the run's end, and gives the response that has the answer or, at a pause, `pendingApprovals`. */
  finish(): Promise<llm.StreamResponse> {
    return this.#run.finish().finally(() => this.#stored());
  }

  async #stored(): Promise<void> {
    const failure = await this.#live.stored;
    if (failure) throw failure.error;
  }

  /** It never calls `return` on the run's own iterator, which would interrupt a write. */
  async *#untilStored<Item>(items: AsyncIterator<Item>): AsyncIterableIterator<Item> {
    let goesOn = false;
    try {
      for (let next = await items.next(); !next.done; next = await items.next()) yield next.value;
    } catch (error) {
      goesOn = error instanceof llm.StreamRestarted;
      throw error;
    } finally {
      if (!goesOn) await this.#leave();
    }
  }

  #leave(): Promise<void> {
    this.#live.stop();
    this.#run.finish().catch(() => undefined);
    return this.#stored();
  }
}
