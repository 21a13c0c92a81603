// What the process knows of tool calls across conversations. No entry keeps a conversation alive.
import type { ToolCall } from "../messages/content";
import type { ToolOutput } from "../messages/tool-output";
import { isSameCall } from "./tool-execution";

const MAX_SHARED_WRITES = 10_000;
const MAX_SHARED_CHARACTERS = 32 * 1024 * 1024;

type ReplyCalls = WeakRef<readonly ToolCall[]>;

/** The calls of the responses that are still in use, by which a copy of one is recognised. */
class LiveCalls {
  /** Most programs never run a copy, so replies are indexed only when one is looked for. */
  readonly #unindexed = new Set<ReplyCalls>();
  readonly #byId = new Map<string, Set<ReplyCalls>>();
  readonly #ids = new Map<ReplyCalls, string[]>();
  readonly #cleaner = new FinalizationRegistry<ReplyCalls>((reference) => {
    if (this.#unindexed.delete(reference)) return;
    for (const id of this.#ids.get(reference) ?? []) {
      const references = this.#byId.get(id);
      if (references?.delete(reference) && references.size === 0) this.#byId.delete(id);
    }
    this.#ids.delete(reference);
  });

  /** A weak reference is costly, so a reply's calls share one. They are known while the list lives. */
  add(toolCalls: readonly ToolCall[]): void {
    const reference = new WeakRef(toolCalls);
    this.#unindexed.add(reference);
    this.#cleaner.register(toolCalls, reference);
  }

  /** Some servers give every reply the same ids, so there can be several. */
  equalTo(copy: ToolCall): ToolCall[] {
    for (const reference of this.#unindexed) {
      const ids = reference.deref()?.map(({ id }) => id) ?? [];
      for (const id of ids) this.#byId.set(id, (this.#byId.get(id) ?? new Set()).add(reference));
      this.#ids.set(reference, ids);
    }
    this.#unindexed.clear();
    return [...(this.#byId.get(copy.id) ?? [])]
      .flatMap((reference) => reference.deref() ?? [])
      .filter((toolCall) => isSameCall(toolCall, copy));
  }
}

interface RunningWrite {
  readonly output: Promise<ToolOutput>;
  /** Resolves once it has left the running ones. */
  readonly recorded: Promise<void>;
}

/** The writes of saved responses: those that are running, and the JSON of what the latest came to. */
class SharedWrites {
  readonly #running = new Map<string, RunningWrite>();
  readonly #finished = new Map<string, string>();
  #characters = 0;

  get(key: string): RunningWrite | string | undefined {
    return this.#running.get(key) ?? this.#finished.get(key);
  }

  /** @param outcome What to keep of it, if anything. */
  add(key: string, output: Promise<ToolOutput>, outcome: Promise<object | undefined>): void {
    const recorded = outcome.then((kept) => {
      this.#running.delete(key);
      if (kept) this.#keep(key, JSON.stringify(kept));
    });
    this.#running.set(key, { output, recorded });
  }

  #keep(key: string, json: string): void {
    this.#finished.set(key, json);
    this.#characters += json.length;
    for (const [oldest, { length }] of this.#finished) {
      const isFull =
        this.#finished.size > MAX_SHARED_WRITES || this.#characters > MAX_SHARED_CHARACTERS;
      if (!isFull || oldest === key) return;
      this.#finished.delete(oldest);
      this.#characters -= length;
    }
  }
}

export const liveCalls = new LiveCalls();

export const sharedWrites = new SharedWrites();

/** The end of each write whose own code is still running, by its idempotency key. */
export const runningWrites = new Map<string, Promise<void>>();
