import type { FinishReason } from "../../messages/chunks";
import { comparable } from "../../schema/exact-numbers";
import { ReportedFailure } from "./failures";
import { type PartWriter, stringOf } from "./part-writer";
import { QueuedCall } from "./queued-call";
import { settleHeadings, Repeats } from "./repeats";

export type PassageKind = "text" | "commentary" | "thought";

/** Text and thoughts from one block of a reply. It joins the queue whenever it has something to write. */
export class Passage {
  #place: "outside" | "waiting" | "first" = "outside";
  #isStopped = false;
  #backlog: [PassageKind | "close", string | undefined][] = [];

  constructor(
    private readonly writer: PartWriter,
    private readonly changed: (joining?: Passage) => void,
  ) {}

  add(kind: PassageKind, delta: unknown): void {
    if (typeof delta === "string" && delta !== "") this.#write(kind, delta);
  }

  /** Makes what follows a part of its own. */
  endPart(): void {
    this.#write("close", undefined);
  }

  /** Lets the parts behind it go on. */
  stop(): void {
    this.#isStopped = true;
    if (this.#place === "first") this.changed();
  }

  /** Writes what it has, and says whether the next part may follow. */
  takeTurn(isEnd: boolean): boolean {
    for (const [kind, delta] of this.#backlog.splice(0)) this.writer[kind](delta);
    this.#place = isEnd || this.#isStopped ? "outside" : "first";
    return this.#place === "outside";
  }

  #write(kind: PassageKind | "close", delta: string | undefined): void {
    if (this.#place === "first") return this.writer[kind](delta);
    this.#backlog.push([kind, delta]);
    this.#isStopped = false;
    if (this.#place === "waiting") return;
    this.#place = "waiting";
    this.changed(this);
  }
}

/**
 * Writes a reply's parts one after another, however their fragments are interleaved. The first part
 * goes out as it comes, and the others wait. A call that was sent twice is written once.
 */
export class PartQueue {
  /** In the order of the reply, repeats included. */
  readonly calls: QueuedCall[] = [];
  readonly #parts: (Passage | QueuedCall)[] = [];
  readonly #repeats = new Repeats();
  #position = 0;
  #ending: "normal" | "cut" | undefined;

  constructor(private readonly writer: PartWriter) {}

  passage(): Passage {
    return new Passage(this.writer, this.#advance);
  }

  call(id: unknown, name: unknown, isNamed = true): QueuedCall {
    const call = new QueuedCall(stringOf(id), stringOf(name), isNamed, this.#advance);
    this.calls.push(call);
    this.#advance(call);
    return call;
  }

  /** @param hasEnding Whether the server said why the reply ended. */
  end(finishReason: FinishReason | undefined, hasEnding = true): void {
    const isCut = finishReason !== undefined;
    for (const part of this.#parts.slice(0, this.#position)) {
      if (part instanceof Passage) continue;
      const args = part.args.read(false);
      if (args !== part.written && comparable(args) !== comparable(part.written!))
        throw new ReportedFailure("more arguments came for a call that was complete");
    }
    settleHeadings(this.calls, isCut);
    if (!hasEnding && !isCut && this.calls.some(({ args, isRepeat }) => args.isBlank && !isRepeat))
      throw new ReportedFailure("the reply has no finish reason, and a call has no arguments");
    this.#ending = isCut ? "cut" : "normal";
    this.#advance();
  }

  readonly #advance = (joining?: Passage | QueuedCall): void => {
    if (joining) this.#parts.push(joining);
    for (let part; (part = this.#parts[this.#position]); this.#position++) {
      const isOver =
        part instanceof Passage ? part.takeTurn(this.#ending !== undefined) : this.#writeCall(part);
      if (!isOver) return;
    }
  };

  /** Writes what it can of a call, and says whether the next part may follow. */
  #writeCall(call: QueuedCall): boolean {
    if (call.isRepeat) return true;
    if (!this.#ending && !(call.isNamed && call.isStopped && call.args.isSettled)) {
      // A call whose id has come before is held back until it is whole, to see whether it is a repeat.
      if (call.written !== undefined || (call.isNamed && !this.#repeats.has(call.id)))
        this.#writeArgs(call, call.args.takeDelta());
      return false;
    }
    const args = call.args.read(this.#ending === "cut");
    const original = this.#repeats.originalOf(call, args);
    const written = call.written ?? "";
    if (original && call.written === undefined) call.repeat(original);
    else {
      const addsUp = args.startsWith(written);
      this.#writeArgs(call, addsUp ? args.slice(written.length) : "");
      this.writer.close(addsUp ? undefined : args);
    }
    call.written = args;
    return true;
  }

  #writeArgs(call: QueuedCall, delta: string): void {
    if (call.written === undefined) this.writer.call(call.id, call.name);
    call.written = (call.written ?? "") + delta;
    this.writer.args(delta);
  }
}
