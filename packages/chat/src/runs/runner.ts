import type { llm } from "toolscope";
import { ChatError, noSuchChat } from "../errors";
import { leaseOn } from "../log/form";
import { type ChatKey, NO_ENTRIES, openChat, readOwn } from "../log/reading";
import { admit, type AdmitSettings } from "./admit";
import type { Command } from "./commands";
import type { Following } from "./feed";
import { LiveRun } from "./live-run";
import { followStored, stopStored } from "./remote";

// How often in one lease a process looks at the store for another's steps, or for a request to stop.
const POLLS_PER_LEASE = 30;

/** Starts, follows and stops the runs of a store's chats, wherever they run. */
export class Runner {
  /** The runs in this process, by the holder of their lease. */
  readonly #live = new Map<string, LiveRun>();
  readonly #starting = new Set<Promise<unknown>>();
  readonly #pollMs: number;
  #isClosed = false;

  constructor(
    readonly settings: AdmitSettings,
    readonly report: (error: unknown) => void,
  ) {
    this.#pollMs = settings.leaseMs / POLLS_PER_LEASE;
  }

  /** Resolves once the command is stored. */
  async start(key: ChatKey, command: Command, ctx: llm.Context): Promise<LiveRun> {
    if (this.#isClosed) throw new ChatError(503, "The server is shutting down. Try again.");
    const starting = admit(this.settings, key, command, ctx).then((admitted) => {
      const run = new LiveRun(admitted, this.#pollMs, this.report);
      this.#live.set(run.holder, run);
      void run.stored.then(() => this.#live.delete(run.holder));
      return run;
    });
    this.#starting.add(starting);
    return starting.finally(() => this.#starting.delete(starting));
  }

  /** The chat's run from its beginning. Undefined if it has none in progress. */
  async follow(key: ChatKey): Promise<Following | undefined> {
    const { store } = this.settings;
    const stored = await readOwn(store, key, NO_ENTRIES);
    const lease = stored && leaseOn(stored.head);
    if (!lease) return undefined;
    const local = this.#live.get(lease.holder);
    if (local) return local.feed.follow(true);
    const chat = await openChat(store, key);
    return chat && followStored(store, chat, this.#pollMs);
  }

  /** Resolves once the chat is free for another run. */
  async stop(key: ChatKey): Promise<void> {
    const { store } = this.settings;
    const stored = await readOwn(store, key, NO_ENTRIES);
    if (!stored) throw noSuchChat();
    const local = this.#live.get(leaseOn(stored.head)?.holder ?? "");
    local?.stop();
    await (local?.stored ?? stopStored(store, stored.head, this.#pollMs));
  }

  async delete(key: ChatKey): Promise<void> {
    await this.stop(key);
    await this.settings.store.delete(key.id, key.owner);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#starting);
    const runs = [...this.#live.values()];
    for (const run of runs) run.stop();
    await Promise.all(runs.map(({ stored }) => stored));
  }
}
