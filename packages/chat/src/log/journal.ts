import { setTimeout as sleep } from "node:timers/promises";
import { llm } from "toolscope";
import type { ChatHead, ChatStore, StoredChat } from "../stores/store";
import { dataOf, type Entry, type HeadData, type Lease, revised } from "./form";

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
  /** The `updatedAt` that was read. */
  readonly updatedAt: number | undefined;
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
    private readonly start: JournalStart,
  ) {
    const { head, expected, position } = start;
    [this.#head, this.#expected, this.#position] = [head, expected, position];
    this.#until = Date.now() + leaseMs;
  }

  /** Entries that are added together are written together. */
  add(entry: Entry): void {
    this.#unwritten.push(JSON.stringify(entry));
  }

  /** Resolves once all that was added is stored. The first time, that takes the lease. */
  flush(): Promise<void> {
    return this.#queue(() => (this.#unwritten.length > 0 ? this.#commit() : undefined));
  }

  /** Renews the lease if that is due, and otherwise looks for a request to stop. */
  keepAlive(): Promise<void> {
    return this.#queue(async () => {
      if (this.#until - Date.now() < (this.leaseMs * 2) / 3) return this.#commit();
      await this.#read().then(
        (found) => this.#adopt(found),
        // The next renewal finds out whether the store is down for good.
        () => undefined,
      );
    });
  }

  /** Stores the rest, and gives up the lease in the same write. */
  release(last: Partial<HeadData>): Promise<void> {
    const released = this.#queue(() => this.#commit(last));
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

  /**
   * While the store fails, it tries again for as long as the lease lasts.
   * @param last If given, this is the last write, which makes these changes to the head.
   */
  async #commit(last?: Partial<HeadData>): Promise<void> {
    const entries = this.#unwritten;
    this.#unwritten = [];
    for (let tries = 0; ; tries++) {
      try {
        if (await this.#tryToWrite(entries, last, tries > 0)) return;
      } catch (error) {
        if (error instanceof LeaseLostError || Date.now() > this.#until) throw error;
        await sleep(Math.min(20 * 2 ** tries, this.leaseMs / 15));
      }
    }
  }

  /** @param isRetry Whether to look first, since a write that seemed to fail may have been stored. */
  async #tryToWrite(
    entries: string[],
    last: Partial<HeadData> | undefined,
    isRetry: boolean,
  ): Promise<boolean> {
    if (isRetry) {
      const found = await this.#read();
      const isStored =
        entries.length > 0 && entries.every((text, at) => text === found?.entries[at]);
      if (isStored && last) return true;
      this.#adopt(found);
      if (isStored) {
        this.#position += entries.length;
        return true;
      }
    }
    const until = Date.now() + this.leaseMs;
    const lease: Lease = { holder: this.holder, until, mustStop: this.mustStop || undefined };
    const head = revised(this.#head, {
      awaitsClient: undefined,
      ...last,
      lease: last ? undefined : lease,
    });
    if (!(await this.#inTime(this.store.write(head, entries, this.#expected)))) {
      if (isRetry && Date.now() > this.#until) throw new LeaseLostError(head.id);
      return false;
    }
    [this.#head, this.#expected, this.#until] = [head, head.version, until];
    this.#position += entries.length;
    return true;
  }

  #read(): Promise<StoredChat | undefined> {
    return this.#inTime(this.store.read(this.#head.id, this.#position));
  }

  /** A connection that has died in silence would otherwise hold the run for good. */
  #inTime<Value>(operation: Promise<Value>): Promise<Value> {
    const { promise, resolve, reject } = Promise.withResolvers<Value>();
    const late = `The store of chat "${this.#head.id}" did not answer within ${this.leaseMs} ms. Check the database, or raise leaseMs.`;
    const timer = setTimeout(() => reject(new llm.LLMError(late)), this.leaseMs);
    Promise.resolve(operation).then(resolve, reject);
    return promise.finally(() => clearTimeout(timer));
  }

  /** Goes on from the stored head, which another process may have rewritten to ask for a stop. */
  #adopt(found: StoredChat | undefined): void {
    if (found?.head.version === this.#expected) return;
    const lease = found && dataOf(found.head).lease;
    const isOwn = lease?.holder === this.holder;
    // Before its first write, only a stop changes the chat and adds nothing to it.
    const wasStopped =
      this.#position === this.start.position &&
      found?.head.updatedAt === this.start.updatedAt &&
      found?.entries.length === 0 &&
      (!lease || lease.until <= Date.now());
    if (!isOwn && !wasStopped) throw new LeaseLostError(this.#head.id);
    this.#expected = found!.head.version;
    this.mustStop ||= !isOwn || lease.mustStop === true;
  }
}
