import { type Gate, gate } from "../../execution/gate";
import type { ContentChunk } from "../../messages/chunks";

// How far the provider may run ahead of the furthest reader before its socket is paused.
export const MAX_UNREAD = 512;

/** The chunks of one attempt at a reply. Any number of readers can replay it and then follow it live. */
export class ChunkLog {
  readonly chunks: ContentChunk[] = [];
  #ending:
    { readonly error?: unknown; readonly failed: boolean; readonly atOnce: boolean } | undefined;
  #furthest = 0;
  #arrival: Gate | undefined;
  #room: Gate | undefined;

  /** Returns a promise to wait for, if the readers are too far behind. */
  push(chunk: ContentChunk): Promise<void> | undefined {
    this.chunks.push(chunk);
    this.#wakeReaders();
    return this.chunks.length - this.#furthest > MAX_UNREAD
      ? (this.#room ??= gate()).passed
      : undefined;
  }

  close(): void {
    this.#ending ??= { failed: false, atOnce: false };
    this.#wakeReaders();
  }

  /** @param atOnce Whether readers skip the chunks that they have not reached. */
  fail(error: unknown, atOnce = false): void {
    this.#ending ??= { error, failed: true, atOnce };
    this.#wakeReaders();
  }

  /** Lets the provider run to the end, whether or not anyone reads. */
  drain(): void {
    this.#advanceTo(Infinity);
  }

  /**
   * Yields what `pick` makes of each chunk from `start`, leaving out undefined. It is written by hand,
   * since an async generator costs several promises for each delta.
   * @param isLast Ends the iteration at a chunk.
   * @param atEnd May give one more item, once the reply is whole.
   */
  read<Item>(
    pick: (chunk: ContentChunk, position: number) => Item | undefined,
    start = 0,
    isLast?: (chunk: ContentChunk) => boolean,
    atEnd?: () => Item | undefined,
  ): AsyncIterableIterator<Item> {
    let position = start;
    let isDone = false;
    const next = (): Promise<IteratorResult<Item, undefined>> => {
      while (!isDone && position < this.chunks.length && !this.#ending?.atOnce) {
        const chunk = this.chunks[position]!;
        const value = pick(chunk, position++);
        isDone = isLast?.(chunk) ?? false;
        if (position > this.#furthest) this.#advanceTo(position);
        if (value !== undefined) return Promise.resolve({ value, done: false });
      }
      if (!isDone && !this.#ending) return (this.#arrival ??= gate()).passed.then(next);
      const mustThrow = !isDone && this.#ending!.failed;
      const value = isDone || mustThrow ? undefined : atEnd?.();
      isDone = true;
      if (mustThrow) return Promise.reject(this.#ending!.error);
      return Promise.resolve(
        value === undefined ? { value: undefined, done: true } : { value, done: false },
      );
    };
    const iterator: AsyncIterableIterator<Item> = { next, [Symbol.asyncIterator]: () => iterator };
    return iterator;
  }

  #advanceTo(position: number): void {
    this.#furthest = position;
    if (!this.#room || this.chunks.length - position > MAX_UNREAD / 2) return;
    this.#room.open();
    this.#room = undefined;
  }

  #wakeReaders(): void {
    this.#arrival?.open();
    this.#arrival = undefined;
  }
}
