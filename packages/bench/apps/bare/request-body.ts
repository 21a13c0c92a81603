const MAX_BYTES_PER_CHARACTER = 3;

/** A conversation as bytes, so that each message is serialized and encoded once. */
export class RequestBody {
  #buffer: Buffer;
  #length: number;
  #separator = "";

  constructor(head: Buffer) {
    this.#buffer = head;
    this.#length = head.length;
  }

  add(message: object): void {
    const text = `${this.#separator}${JSON.stringify(message)}]}`;
    const needed = this.#length + text.length * MAX_BYTES_PER_CHARACTER;
    if (needed > this.#buffer.length) {
      const larger = Buffer.allocUnsafe(needed * 2);
      this.#buffer.copy(larger, 0, 0, this.#length);
      this.#buffer = larger;
    }
    // The next message overwrites the closing brackets.
    this.#length += this.#buffer.write(text, this.#length) - "]}".length;
    this.#separator = ",";
  }

  bytes(): Buffer {
    return this.#buffer.subarray(0, this.#length + "]}".length);
  }
}
