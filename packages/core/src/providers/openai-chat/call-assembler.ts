import type { ToolSpec } from "../provider";
import { argumentsText, type PartWriter, stringOf } from "../shared/part-writer";
import type { WireToolCall } from "./wire";

interface Call {
  id: string;
  name: string;
  args: string;
  extra_content?: unknown;
}

/**
 * Joins streamed fragments into calls, and writes the calls out one after another. Servers leave out
 * indexes, reuse them, interleave calls, and repeat or split names.
 */
export class CallAssembler {
  readonly calls: Call[] = [];
  readonly #byIndex = new Map<number, Call>();
  /** The position of the call being written, and how much of its arguments has gone out. */
  #position = 0;
  #isStarted = false;
  #unwritten = new Map<Call, string>();

  constructor(
    private readonly writer: PartWriter,
    private readonly tools: readonly ToolSpec[],
  ) {}

  get isWriting(): boolean {
    return this.#isStarted;
  }

  add(fragment: WireToolCall): void {
    const name = stringOf(fragment.function?.name);
    const args = argumentsText(fragment.function?.arguments);
    const call = this.#callFor(fragment, name, args);
    call.name = this.#joinName(call.name, name);
    call.args += args;
    call.extra_content ??= fragment.extra_content;
    this.#unwritten.set(call, (this.#unwritten.get(call) ?? "") + args);
    this.#write(false, call);
  }

  finish(): void {
    this.#write(true, undefined);
  }

  #callFor({ index, id: givenId }: WireToolCall, name: string, args: string): Call {
    const id = stringOf(givenId);
    let call =
      index == null
        ? (this.calls.findLast((each) => id !== "" && each.id === id) ?? this.calls.at(-1))
        : this.#byIndex.get(index);
    // A changed id outranks the index. With no ids to go by, a name and a fresh object start a call.
    const isAnother =
      call &&
      ((id !== "" && call.id !== "" && id !== call.id) ||
        (name !== "" && args.startsWith("{") && isWhole(call.args)));
    if (!call || isAnother) this.calls.push((call = { id, name: "", args: "" }));
    call.id ||= id;
    if (index != null) this.#byIndex.set(index, call);
    return call;
  }

  #joinName(known: string, fragment: string): string {
    if (this.#isOffered(known + fragment)) return known + fragment;
    return fragment.startsWith(known) ? fragment : known + fragment;
  }

  #isOffered(name: string): boolean {
    return this.tools.some((tool) => tool.name === name);
  }

  #write(isEnd: boolean, touched: Call | undefined): void {
    for (let call = this.calls[this.#position]; call; call = this.calls[++this.#position]) {
      // Until its arguments begin, more of its name may come.
      if (!this.#isStarted && !isEnd && (call.args === "" || !this.#isOffered(call.name))) return;
      if (!this.#isStarted) this.writer.call(call.id, call.name);
      this.#isStarted = true;
      this.writer.args(this.#unwritten.get(call));
      this.#unwritten.delete(call);
      if (!isEnd && (touched === call || !isWhole(call.args))) return;
      this.writer.close();
      this.#isStarted = false;
    }
  }
}

function isWhole(args: string): boolean {
  try {
    return args.trimEnd().endsWith("}") && JSON.parse(args) !== undefined;
  } catch {
    return false;
  }
}
