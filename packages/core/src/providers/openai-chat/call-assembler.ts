import { endOfValue } from "../../schema/json-text";
import type { ToolSpec } from "../provider";
import { isEmptyObject, startsObject } from "../shared/argument-text";
import { ReportedFailure } from "../shared/failures";
import type { PartQueue } from "../shared/part-queue";
import { stringOf } from "../shared/part-writer";
import type { QueuedCall } from "../shared/queued-call";
import type { WireToolCall } from "./wire";

/**
 * Finds the call that each streamed fragment belongs to. Servers leave out indexes, reuse them, change
 * ids within a call, interleave calls, and repeat or split names.
 */
export class CallAssembler {
  /** By choice and index. With no index, a choice's latest call. */
  readonly #byPlace = new Map<string, QueuedCall>();
  readonly #byId = new Map<string, QueuedCall>();
  /** Whole calls whose name has come again, as the heading of another call or for no reason. */
  readonly #renamed = new Set<QueuedCall>();
  readonly #offered: ReadonlySet<string>;
  #latest: QueuedCall | undefined;

  constructor(
    private readonly queue: PartQueue,
    tools: readonly ToolSpec[],
  ) {
    this.#offered = new Set(tools.map(({ name }) => name));
  }

  add(choice: number, fragment: WireToolCall, args: string): void {
    const [givenId, name] = [stringOf(fragment.id), stringOf(fragment.function?.name)];
    // Some servers give one call several ids. Each of them still leads to that call.
    const id = this.#byId.get(givenId)?.id ?? givenId;
    const place = `${choice} ${fragment.index ?? ""}`;
    const known = this.#find(this.#byPlace.get(place), fragment.index != null, id, name);
    // Some servers end a call with a fragment whose arguments are `{}`, which adds nothing.
    const isSameHeading = id !== "" && known?.id === id && (name === "" || name === known.name);
    if (isSameHeading && known.args.isSettled && isEmptyObject(args)) return;
    const call = known ? this.#continuing(known, id, name, args) : this.queue.call(id, "", false);
    this.#byPlace.set(place, call).set(`${choice} `, call);
    if (id !== "") this.#byId.set(id, call);
    call.id ||= id;
    call.signature ??= fragment.extra_content;
    if (!call.isNamed) {
      call.name = this.#joinName(call.name, name);
      // A name can come in pieces, so it is not final until the arguments begin.
      call.isNamed = this.#offered.has(call.name) && (args !== "" || !call.args.isBlank);
    }
    call.isStopped = false;
    if (call !== this.#latest) this.#latest?.stop();
    this.#latest = call;
    call.add(args);
  }

  /** Arguments that came under no name may be those that a blank call lacks. */
  checkNames(): void {
    const { calls } = this.queue;
    if (
      calls.some(({ name, args }) => name === "" && !args.isBlank) &&
      calls.some(({ name, args }) => name !== "" && args.isBlank)
    )
      throw new ReportedFailure("arguments came that belong to no call");
  }

  #find(
    atPlace: QueuedCall | undefined,
    hasIndex: boolean,
    id: string,
    name: string,
  ): QueuedCall | undefined {
    // Calls may share an id, so a name at a new index starts another whatever its id.
    if (hasIndex && !atPlace && name !== "") return undefined;
    return atPlace?.id === id ? atPlace : (this.#byId.get(id) ?? atPlace);
  }

  /** The known call, or a new one if the fragment starts another in its place. */
  #continuing(known: QueuedCall, id: string, name: string, args: string): QueuedCall {
    const another = (): QueuedCall =>
      this.queue.call(id || known.id, name === "" ? known.name : "", false);
    const { isBlank, isWhole, isEmpty } = known.args;
    if (name === "") return this.#renamed.has(known) && startsObject(args) ? another() : known;

    const isOtherName = known.name !== "" && name !== known.name;
    if (id !== "" && known.id !== "" && id !== known.id) {
      if (isOtherName || isWhole || args === "") return another();
      // Some servers give each fragment a new id. One that holds a whole value is a call of its own.
      const goesOn = isBlank ? endOfValue(args, 0) === undefined : !startsObject(args);
      return goesOn ? known : another();
    }
    if (isOtherName) {
      const areBothOffered = this.#offered.has(known.name) && this.#offered.has(name);
      const isOneName = name.startsWith(known.name) || this.#offered.has(known.name + name);
      return isWhole || (areBothOffered && !isOneName) ? another() : known;
    }
    // Some servers open a call with `{}` as a placeholder, and send its real arguments next.
    if (!isWhole || (isEmpty && known.id !== "")) return known;
    if (startsObject(args)) return another();
    this.#renamed.add(known);
    return known;
  }

  #joinName(known: string, fragment: string): string {
    if (this.#offered.has(known + fragment)) return known + fragment;
    return fragment.startsWith(known) ? fragment : known + fragment;
  }
}
