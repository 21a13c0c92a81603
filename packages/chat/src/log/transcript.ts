import type { Carried, UnknownWrite } from "toolscope/integration";
import { Exchange } from "./exchange";
import type { Entry } from "./form";

const MAX_UNKNOWN_WRITES = 1000;

/** What a chat's log adds up to. */
export class Transcript {
  readonly exchanges: Exchange[] = [];
  /** The writes that may or may not have had their effect, by idempotency key. */
  readonly #unknown = new Map<string, UnknownWrite>();
  /** The keys among those that were unknown before their latest try too. */
  readonly #repeated = new Set<string>();
  /** The writes that have succeeded, each with the number of its exchange. */
  #succeeded: (readonly [number, UnknownWrite])[] = [];

  constructor(entries: readonly string[] = []) {
    for (const entry of entries) this.add(JSON.parse(entry) as Entry);
  }

  get latest(): Exchange | undefined {
    return this.exchanges.at(-1);
  }

  /** What core has to be told besides the history. */
  get carried(): Carried {
    const unknownWrites = [...this.#unknown.values()].slice(-MAX_UNKNOWN_WRITES);
    for (const { entries } of this.exchanges.toReversed()) {
      const entry = entries.findLast((each) => each.type === "carried");
      if (entry) return { ...entry.carried, unknownWrites };
    }
    return { unknownWrites };
  }

  find(messageId: string): Exchange | undefined {
    return this.exchanges.find(({ user }) => user.id === messageId);
  }

  add(entry: Entry): void {
    if (entry.type === "user") return void this.exchanges.push(new Exchange(entry));
    if (entry.type === "rewind") return this.#rewind(entry.to);
    if (entry.type === "write") {
      const { intent, idempotencyKey } = entry;
      if (this.#unknown.has(idempotencyKey)) this.#repeated.add(idempotencyKey);
      this.#unknown.set(idempotencyKey, { intent, idempotencyKey });
    } else if (entry.type === "outcome") this.#settle(entry.idempotencyKey, entry.succeeded);
    this.latest!.add(entry);
  }

  /** A repeat that fails leaves the first outcome as unknown as it was. */
  #settle(key: string, succeeded: boolean): void {
    const write = this.#unknown.get(key);
    if (write && succeeded) this.#succeeded.push([this.exchanges.length, write]);
    if (!this.#repeated.delete(key) || succeeded) this.#unknown.delete(key);
  }

  /** The model will not know of the dropped writes, so one that it makes again gets the same key. */
  #rewind(messageId: string): void {
    const kept = this.exchanges.indexOf(this.find(messageId)!);
    this.exchanges.length = kept;
    for (const [number, write] of this.#succeeded)
      if (number > kept) this.#unknown.set(write.idempotencyKey, write);
    this.#succeeded = this.#succeeded.filter(([number]) => number <= kept);
  }
}
