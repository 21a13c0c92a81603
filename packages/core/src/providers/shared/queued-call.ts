import { ArgumentText } from "./argument-text";

/** One call of a reply, while it arrives and waits for its turn. */
export class QueuedCall {
  readonly args = new ArgumentText();
  /** The reasoning state that came with it. */
  signature: unknown;
  /** Whether the server has moved on from it. */
  isStopped = false;
  /** Whether it turned out to be an earlier call again, and was left out. */
  isRepeat = false;
  /** What has been written of its arguments. Undefined until its part has started. */
  written: string | undefined;

  /**
   * @param isNamed False while its name may yet come or grow.
   * @param changed Lets the queue write what it now can.
   */
  constructor(
    public id: string,
    public name: string,
    public isNamed: boolean,
    private readonly changed: () => void,
  ) {}

  add(fragment: string): void {
    this.args.add(fragment);
    this.changed();
  }

  /** Takes the whole arguments. */
  settle(args: string): void {
    this.args.replace(args);
    this.stop();
  }

  repeat(original: QueuedCall): void {
    this.isRepeat = true;
    original.signature ??= this.signature;
  }

  stop(): void {
    this.isStopped = true;
    this.changed();
  }
}
