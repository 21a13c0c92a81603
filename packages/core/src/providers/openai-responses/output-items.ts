import type { ResponseOutputItem } from "openai/resources/responses/responses";
import { comparable, type JsonSource } from "../../schema/exact-numbers";
import { ReportedFailure } from "../shared/failures";
import type { PartQueue, Passage, PassageKind } from "../shared/part-queue";
import { stringOf } from "../shared/part-writer";
import type { QueuedCall } from "../shared/queued-call";

/** How an event names its item. */
interface Place {
  readonly output_index: number;
  readonly item_id?: string | undefined;
}

interface Entry {
  /** Undefined if only deltas have come. */
  item: ResponseOutputItem | undefined;
  call: QueuedCall | undefined;
  readonly passage: Passage;
  hadText: boolean;
  isDone: boolean;
}

/** The items of one response. Some servers change ids between events, and others reuse an index. */
export class OutputItems {
  readonly #entries: Entry[] = [];
  readonly #byIndex = new Map<number, Entry>();
  readonly #byId = new Map<string | undefined, Entry>();

  constructor(private readonly queue: PartQueue) {}

  start(index: number, item: ResponseOutputItem): void {
    const entry = this.#open(item);
    this.#byIndex.set(index, entry);
    if (item.id) this.#byId.set(item.id, entry);
    if (item.type === "function_call")
      entry.call = this.queue.call(item.call_id, item.name, Boolean(item.name));
  }

  write(place: Place, kind: "text" | "thought", delta: string): void {
    const entry = this.#at(place);
    entry.hadText ||= delta !== "";
    entry.passage.add(kind === "text" ? kindOf(entry.item) : kind, delta);
  }

  endPart(place: Place): void {
    const entry = this.#find(place);
    if (entry?.hadText && !entry.isDone) entry.passage.endPart();
  }

  callAt(place: Place): QueuedCall {
    const entry = this.#at(place);
    return (entry.call ??= this.queue.call("", "", false));
  }

  finish(index: number, item: ResponseOutputItem, source: JsonSource): void {
    const entry = this.#find({ output_index: index, item_id: item.id });
    if (entry && !entry.isDone && fits(entry, item)) return this.#settle(entry, item, source);
    const isRepeatedText = item.type !== "function_call" && item.id && entry?.item?.id === item.id;
    if (!isRepeatedText) this.#byIndex.set(index, this.addWhole(item, source));
  }

  addWhole(item: ResponseOutputItem, source: JsonSource): Entry {
    const entry = this.#open(item);
    this.#settle(entry, item, source);
    return entry;
  }

  /** Takes the list that ends a stream. It has cut items, which get no event, and its positions may be shifted. */
  reconcile(output: readonly ResponseOutputItem[], source: JsonSource): void {
    const byCallId = new Map(this.#entries.map((entry) => [entry.call?.id || undefined, entry]));
    for (const [index, item] of output.entries()) {
      const atIndex = this.#byIndex.get(index);
      const callId = item.type === "function_call" ? item.call_id : "";
      const hasSameId = Boolean(callId) && atIndex?.call?.id === callId;
      const entry = (callId && !hasSameId && byCallId.get(callId)) || atIndex;
      if (entry && !entry.isDone && fits(entry, item)) this.#settle(entry, item, source);
      else if (hasSameId && item.type === "function_call" && atIndex!.call!.args.isBlank)
        this.#settle(atIndex!, item, source);
      // A call that came before at another position is added again, and the queue then drops it as a repeat.
      else if (!entry || entry !== atIndex || (!hasSameId && isOtherCall(entry, item, source)))
        this.addWhole(item, source);
    }
  }

  /** Gives all the items, once no more events can come. */
  close(): ResponseOutputItem[] {
    for (const { item, call, isDone } of this.#entries) {
      if (!call || isDone) continue;
      if (item?.type !== "function_call")
        throw new ReportedFailure("arguments came that belong to no call");
      if (call.args.isBlank) call.args.replace(stringOf(item.arguments));
    }
    return this.#entries.flatMap(({ item }) => item ?? []);
  }

  get hasUnfinishedCall(): boolean {
    return this.#entries.some(
      ({ item, call }) =>
        item?.type === "function_call" &&
        (item.status === "incomplete" || (item.status === "in_progress" && call?.args.isBlank)),
    );
  }

  /** The items to replay. Their calls are the reply's, in the same order. */
  withoutRepeats(): ResponseOutputItem[] {
    return this.#entries.flatMap(({ item, call, isDone, hadText }) =>
      item && (call ? !call.isRepeat : isDone || hadText) ? item : [],
    );
  }

  #find({ output_index: index, item_id: id }: Place): Entry | undefined {
    const atIndex = this.#byIndex.get(index);
    return atIndex && atIndex.item?.id === id ? atIndex : (this.#byId.get(id) ?? atIndex);
  }

  #at(place: Place): Entry {
    let entry = this.#find(place);
    if (!entry) this.#byIndex.set(place.output_index, (entry = this.#open(undefined)));
    return entry;
  }

  #open(item: ResponseOutputItem | undefined): Entry {
    const passage = this.queue.passage();
    const entry = { item, call: undefined, passage, hadText: false, isDone: false };
    this.#entries.push(entry);
    return entry;
  }

  #settle(entry: Entry, item: ResponseOutputItem, source: JsonSource): void {
    const { passage } = entry;
    [entry.item, entry.isDone] = [item, true];
    if (item.type === "function_call") {
      const call = (entry.call ??= this.queue.call("", "", false));
      call.id ||= stringOf(item.call_id);
      call.name ||= stringOf(item.name);
      call.isNamed = true;
      return call.settle(source.textOf(item.arguments));
    }
    for (const text of entry.hadText ? [] : textsOf(item)) {
      passage.add(kindOf(item), text);
      passage.endPart();
    }
    if (entry.hadText) passage.endPart();
    passage.stop();
  }
}

/** Whether an item can be the finished form of what an entry has begun. */
function fits({ item: begun, call }: Entry, item: ResponseOutputItem): boolean {
  if (call) return item.type === "function_call" && (call.name === "" || call.name === item.name);
  return begun ? begun.type === item.type : item.type !== "function_call";
}

function isOtherCall({ call }: Entry, item: ResponseOutputItem, source: JsonSource): boolean {
  if (item.type !== "function_call") return false;
  const [known, given] = [call?.args.read(false), source.textOf(item.arguments)];
  return call?.name !== item.name || comparable(known || "{}") !== comparable(given || "{}");
}

function kindOf(item: ResponseOutputItem | undefined): PassageKind {
  if (item?.type === "reasoning") return "thought";
  return item?.type === "message" && item.phase === "commentary" ? "commentary" : "text";
}

function textsOf(item: ResponseOutputItem): string[] {
  const pieces =
    item.type === "message"
      ? item.content
      : item.type === "reasoning"
        ? [...(item.summary ?? []), ...(item.content ?? [])]
        : [];
  return pieces.map((piece) => (piece.type === "refusal" ? piece.refusal : piece.text));
}
