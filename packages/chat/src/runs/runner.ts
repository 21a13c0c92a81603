import type { llm } from "toolscope";
import { busy, ChatError, noSuchChat } from "../errors";
import { dataOf, leaseOn } from "../log/form";
import {
  type ChatKey,
  NO_ENTRIES,
  type OpenChat,
  openChat,
  readOwn,
  viewChat,
} from "../log/reading";
import { admit, type AdmitSettings } from "./admit";
import type { Command } from "./commands";
import type { Following } from "./feed";
import { LiveRun } from "./live-run";
import { followStored, stopStored } from "./remote";

// How often in one lease a process looks at the store for another's steps, or for a request to stop.
const POLLS_PER_LEASE = 30;

/** A command whose agent is still being called, so that nothing of it is stored yet. */
interface Starting {
  readonly run: Promise<LiveRun>;
  mustStop: boolean;
}

/** Starts, follows and stops the runs of a store's chats, wherever they run. */
export class Runner {
  /** The runs in this process, by the holder of their lease. */
  readonly #live = new Map<string, LiveRun>();
  readonly #starting = new Map<string, Starting>();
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
    const name = nameOf(key);
    if (this.#starting.has(name)) throw busy();
    const starting: Starting = {
      mustStop: false,
      run: admit(this.settings, key, command, ctx)
        .then((admitted) => {
          admitted.journal.mustStop ||= starting.mustStop;
          const run = new LiveRun(admitted, this.#pollMs, this.report);
          this.#live.set(run.holder, run);
          void run.stored.then(() => this.#live.delete(run.holder));
          return run;
        })
        .finally(() => this.#starting.delete(name)),
    };
    this.#starting.set(name, starting);
    return starting.run;
  }

  /** A chat for reading, with any message that this process is about to store. */
  async view(key: ChatKey): Promise<OpenChat> {
    await this.#admission(key);
    return viewChat(this.settings.store, key);
  }

  /** The chat's run from its beginning. Undefined if it has none in progress. */
  async follow(key: ChatKey): Promise<Following | undefined> {
    const { store } = this.settings;
    await this.#admission(key);
    const { head } = (await readOwn(store, key, NO_ENTRIES)) ?? {};
    const lease = head && leaseOn(head);
    // A browser runs a client tool only when its call comes in a stream.
    if (!head || !(lease ?? dataOf(head).awaitsClient)) return undefined;
    const local = this.#live.get(lease?.holder ?? "");
    if (local) return local.feed.follow(true);
    const chat = await openChat(store, key);
    return chat && followStored(store, chat, this.#pollMs);
  }

  /** Resolves once the chat is free for another run. */
  async stop(key: ChatKey): Promise<void> {
    const { store } = this.settings;
    const starting = this.#starting.get(nameOf(key));
    if (starting) starting.mustStop = true;
    await this.#admission(key);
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
    for (const starting of this.#starting.values()) starting.mustStop = true;
    await Promise.allSettled(this.#starting.values().map(({ run }) => run));
    const runs = [...this.#live.values()];
    for (const run of runs) run.stop();
    await Promise.all(runs.map(({ stored }) => stored));
  }

  #admission(key: ChatKey): Promise<unknown> | undefined {
    return this.#starting.get(nameOf(key))?.run.catch(() => undefined);
  }
}

function nameOf({ id, owner }: ChatKey): string {
  return JSON.stringify([id, owner]);
}
