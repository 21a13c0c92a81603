import type { JsonSource } from "../../schema/exact-numbers";
import type { Emit } from "../provider";
import { PartQueue } from "./part-queue";
import { PartWriter } from "./part-writer";

/** Turns one protocol's JSON into chunks. It may throw anything at JSON of another shape. */
export abstract class Decoder {
  readonly writer: PartWriter;
  protected readonly queue: PartQueue;
  /** Whether the events so far make a complete reply. */
  abstract readonly isComplete: boolean;

  constructor(emit: Emit) {
    this.writer = new PartWriter(emit);
    this.queue = new PartQueue(this.writer);
  }

  abstract whole(json: never, source: JsonSource): void;
  abstract event(json: never, source: JsonSource): void;
  /** The server has sent `[DONE]`. */
  done?(): void;
  abstract end(): void;
}
