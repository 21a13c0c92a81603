import { setImmediate } from "node:timers/promises";
import type { Random } from "../random.js";
import { count, type Tally } from "../tally.js";
import type { PlannedCall } from "./plan.js";

const INTERRUPTED_SHARE = 0.01;

/** What all loops add up to. Its size does not depend on how many there are. */
export class Ledger {
  loops = 0;
  toolRuns = 0;
  ranTwice = 0;
  ranOnBadArguments = 0;
  neverRan = 0;
  badProposals = 0;
  interruptedTools = 0;
  readonly takenUpAfter: Tally = {};
  readonly failed: Tally = {};
  readonly unhandled: Tally = {};
}

/** One loop's record of what ran, held against its plan. */
export class Order {
  readonly #calls: PlannedCall[];
  readonly #ran = new Set<string>();
  #controller = new AbortController();
  #wasAborted = false;

  constructor(
    readonly id: number,
    plan: PlannedCall[][],
    private readonly ledger: Ledger,
    private readonly random: Random,
  ) {
    this.#calls = plan.flat();
  }

  /** The signal for the next operation. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  abort(): void {
    const aborted = this.#controller;
    this.#controller = new AbortController();
    this.#wasAborted = true;
    aborted.abort();
  }

  async recordRun(name: string, step: string, quantity: number): Promise<void> {
    const { ledger } = this;
    const planned = this.#calls.find(({ args }) => args.step === step);
    ledger.toolRuns++;
    if (this.#ran.has(step)) ledger.ranTwice++;
    if (!planned?.isValid || planned.name !== name || planned.args.quantity !== quantity)
      ledger.ranOnBadArguments++;
    this.#ran.add(step);

    await setImmediate();
    if (this.random() >= INTERRUPTED_SHARE) return;
    ledger.interruptedTools++;
    this.abort();
    await setImmediate();
  }

  recordRecovery(error: Error): void {
    count(this.ledger.takenUpAfter, error.name);
  }

  recordEnd(): void {
    this.ledger.loops++;
    for (const { isValid, args } of this.#calls) {
      if (!isValid) this.ledger.badProposals++;
      // After an interrupted write, the reply's other writes rightly never start.
      else if (!this.#wasAborted && !this.#ran.has(args.step)) this.ledger.neverRan++;
    }
  }
}
