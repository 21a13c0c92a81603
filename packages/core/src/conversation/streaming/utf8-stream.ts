/** Pieces of text as UTF-8, read only as fast as the result is. */
export function utf8Stream(
  source: AsyncIterator<string>,
  cancel: (reason: unknown) => void,
): ReadableStream<Uint8Array> {
  const encoder = new TextEncoder();
  let held = "";
  return new ReadableStream<Uint8Array>({
    async pull(controller): Promise<void> {
      for (;;) {
        const { value = "", done } = (await source.next()) as IteratorResult<string, undefined>;
        const text = held + value;
        // A delta can end between the two halves of a character.
        held = !done && /[\uD800-\uDBFF]$/.test(text) ? text.slice(-1) : "";
        if (text.length > held.length)
          controller.enqueue(encoder.encode(held ? text.slice(0, -1) : text));
        if (done) controller.close();
        if (done || text.length > held.length) return;
      }
    },
    cancel,
  });
}
