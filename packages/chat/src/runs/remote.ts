// What one process can do about a run in another: follow it and stop it, both through the store.
import { setTimeout as sleep } from "node:timers/promises";
import { recovery } from "../log/closing";
import { dataOf, type Entry, leaseOn, revised } from "../log/form";
import { NO_ENTRIES, type OpenChat } from "../log/reading";
import type { ChatHead, ChatStore } from "../stores/store";
import type { Following } from "./feed";

/** Gives the latest exchange from its start, and then each step as it is stored. */
export function followStored(store: ChatStore, chat: OpenChat, pollMs: number): Following {
  const { exchanges } = chat.transcript;
  return { exchanges, isReplay: true, shown: [], batches: poll(store, chat, pollMs) };
}

async function* poll(
  store: ChatStore,
  { head, position, transcript }: OpenChat,
  pollMs: number,
): AsyncGenerator<readonly Entry[]> {
  const exchange = transcript.latest!;
  yield [...exchange.entries];
  for (let from = position; exchange.status === "running";) {
    await sleep(pollMs);
    const stored = await store.read(head.id, from);
    if (stored?.head.owner !== head.owner) return;
    from += stored.entries.length;
    const batch: Entry[] = [];
    // What follows a pause or an end belongs to another run.
    const add = (entry: Entry): void => {
      if (exchange.status !== "running") return;
      exchange.add(entry);
      batch.push(entry);
    };
    for (const text of stored.entries) add(JSON.parse(text) as Entry);
    if (!leaseOn(stored.head)) recovery(exchange).forEach(add);
    yield batch;
  }
}

/** Asks the run that has the chat now to stop, and waits until it has, or its lease has run out. */
export async function stopStored(store: ChatStore, first: ChatHead, pollMs: number): Promise<void> {
  if (!leaseOn(first)) {
    // A request may be on its way to take the lease. It notices the new version, and stops its run.
    const { lease } = dataOf(first);
    const head = revised(first, { lease: lease && { ...lease, mustStop: true } });
    if (await store.write(head, [], first.version)) return;
    const now = await store.read(first.id, NO_ENTRIES);
    return now && leaseOn(now.head) && stopStored(store, now.head, pollMs);
  }
  const holder = leaseOn(first)?.holder;
  for (let head: ChatHead | undefined = first; head;) {
    const lease = leaseOn(head);
    if (!lease || lease.holder !== holder) return;
    if (lease.mustStop) await sleep(pollMs);
    else
      await store.write(revised(head, { lease: { ...lease, mustStop: true } }), [], head.version);
    head = (await store.read(head.id, NO_ENTRIES))?.head;
  }
}
