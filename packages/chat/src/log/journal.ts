import { setTimeout as sleep } from "node:timers/promises";
import { llm } from "toolscope";
import type { ChatHead, ChatStore, StoredChat } from "../stores/store";
import { dataOf, type Entry, type Lease, revised } from "./form";

/** Another run has the chat now, or it was deleted, so this one may add nothing more. */
export class LeaseLostError extends llm.LLMError {
  override name = "LeaseLostError";

  constructor(chatId: string) {
    super(
      `A run of chat "${chatId}" has lost its lease, so its last steps were not stored. Unless the chat was deleted, the process or the store was stalled; raise leaseMs if that is usual.`,
    );
  }
}

/** Where a journal begins. */
export interface JournalStart {
  /** The head to write, apart from its lease. */
  readonly head: ChatHead;
  /** The version that was read. Undefined for a new chat. */
  readonly expected: string | undefined;
  /** How many entries the chat has. */
  readonly position: number;
}

/**
 * The one writer of a chat. Every write is a compare-and-set that also renews its lease, so a run
 * that has lost the lease can store nothing, and starts nothing that it would have to store first.
 */
export class Journal {
  readonly holder = crypto.randomUUID();
  /** Whether some process has asked its run to stop. */
  mustStop = false;
  #head: ChatHead;
  #expected: string | undefined;
  #position: number;
  #until: number;
  #unwritten: string[] = [];
  /** The latest operation. Once one has failed, all later ones do. */
  #last: Promise<void> = Promise.resolve();

  constructor(
    private readonly store: ChatStore,
    private readonly leaseMs: number,
    { head, expected, position }: JournalStart,
  ) {
    [this.#head, this.#expected, this.#position] = [head, expected, position];
    this.#until = Date.now() + leaseMs;
  }

  /** Entries that are added together are written together. */
  add(entry: Entry): void {
    this.#unwritten.push(JSON.stringify(entry));
  }

  /** Resolves once all that was added is stored. The first time, that takes the lease. */
  flush(): Promise<void> {
    return this.#queue(() => (this.#unwritten.length > 0 ? this.#commit(true) : undefined));
  }

  /** Renews the lease if that is due, and otherwise looks for a request to stop. */
  keepAlive(): Promise<void> {
    return this.#queue(async () => {
      if (this.#until - Date.now() < (this.leaseMs * 2) / 3) return this.#commit(true);
      await this.store.read(this.#head.id, this.#position).then(
        (found) => this.#adopt(found),
        // The next renewal finds out whether the store is down for good.
        () => undefined,
      );
    });
  }

  /** Stores the rest, and gives up the lease in the same write. */
  release(): Promise<void> {
    const released = this.#queue(() => this.#commit(false));
    void this.#queue(() => {
      throw new llm.UsageError(
        "This response belongs to a chat's run, which has ended. Go on with chats.send() or chats.decide().",
      );
    });
    return released;
  }

  #queue(operation: () => Promise<void> | undefined): Promise<void> {
    this.#last = this.#last.then(operation);
    this.#last.catch(() => undefined);
    return this.#last;
  }

  /** While the store fails, it tries again for as long as the lease lasts. */
  async #commit(keepsLease: boolean): Promise<void> {
    const entries = this.#unwritten;
    this.#unwritten = [];
    for (let tries = 0; ; tries++) {
      try {
        if (await this.#tryToWrite(entries, keepsLease, tries > 0)) return;
      } catch (error) {
        if (error instanceof LeaseLostError || Date.now() > this.#until) throw error;
        await sleep(Math.min(20 * 2 ** tries, this.leaseMs / 15));
      }
    }
  }

  /** @param isRetry Whether to look first, since a write that seemed to fail may have been stored. */
  async #tryToWrite(entries: string[], keepsLease: boolean, isRetry: boolean): Promise<boolean> {
    if (isRetry) {
      const found = await this.store.read(this.#head.id, this.#position);
      const isStored =
        entries.length > 0 && entries.every((text, at) => text === found?.entries[at]);
      if (isStored && !keepsLease) return true;
      this.#adopt(found);
      if (isStored) {
        this.#position += entries.length;
        return true;
      }
    }
    const until = Date.now() + this.leaseMs;
    const lease: Lease = { holder: this.holder, until, mustStop: this.mustStop || undefined };
    const head = revised(this.#head, { lease: keepsLease ? lease : undefined });
    if (!(await this.store.write(head, entries, this.#expected))) {
      if (isRetry && Date.now() > this.#until) throw new LeaseLostError(head.id);
      return false;
    }
    [this.#head, this.#expected, this.#until] = [head, head.version, until];
    this.#position += entries.length;
    return true;
  }

  /** Takes over the stored head, to which another process may have added a request to stop. */
  #adopt(found: StoredChat | undefined): void {
    if (found?.head.version === this.#expected) return;
    const lease = found && dataOf(found.head).lease;
    if (lease?.holder !== this.holder) throw new LeaseLostError(this.#head.id);
    [this.#head, this.#expected] = [found!.head, found!.head.version];
    this.mustStop ||= lease.mustStop === true;
  }
}
