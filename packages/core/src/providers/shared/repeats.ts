import { comparable } from "../../schema/exact-numbers";
import type { QueuedCall } from "./queued-call";

/** Finds the calls that a relay has sent again: those with an earlier call's id, name and arguments. */
export class Repeats {
  /** Each id's first call. It is compared only once the id comes again, which few replies need. */
  readonly #firsts = new Map<string, { call: QueuedCall; args: string } | undefined>();
  readonly #compared = new Map<string, QueuedCall>();

  has(id: string): boolean {
    return this.#firsts.has(id);
  }

  /** Notes a finished call, and gives the one that it repeats, if any. Calls with no id never do. */
  originalOf(call: QueuedCall, args: string): QueuedCall | undefined {
    if (call.id === "") return undefined;
    if (!this.has(call.id)) return void this.#firsts.set(call.id, { call, args });
    const first = this.#firsts.get(call.id);
    if (first) this.#compared.set(keyOf(first.call, first.args), first.call);
    this.#firsts.set(call.id, undefined);
    const key = keyOf(call, args);
    const original = this.#compared.get(key);
    if (!original) this.#compared.set(key, call);
    return original;
  }
}

function keyOf({ id, name }: QueuedCall, args: string): string {
  return JSON.stringify([id, name, comparable(args.trim() || "{}")]);
}

/**
 * A blank call whose id and name another call has is only that call's heading, and must not run with `{}`.
 * If it came first, it takes the other's arguments, which makes the other a repeat. Otherwise it is one itself.
 */
export function settleHeadings(calls: readonly QueuedCall[], isCut: boolean): void {
  if (!calls.some(({ args }) => args.isBlank)) return;
  const firsts = new Map<string, QueuedCall>();
  for (const call of calls) {
    if (call.id === "") continue;
    const key = keyOf(call, "");
    const first = firsts.get(key);
    if (!first) firsts.set(key, call);
    else if (call.args.isBlank && call.written === undefined) call.repeat(first);
    else if (first.args.isBlank) first.args.replace(call.args.read(isCut));
  }
}
