import { setImmediate } from "node:timers/promises";
import { llm } from "toolscope";
import { pick, type Random } from "../random.js";
import { count, type Tally } from "../tally.js";
import type { PlannedCall } from "./plan.js";

const INTERRUPTED_SHARE = 0.01;
const CUT_STREAM_SHARE = 0.2;
// More than any reply has.
const MAX_CHUNKS = 40;

/** It outlives every loop, as a server's shutdown signal does. */
const { signal: LASTING } = new AbortController();

/** Where the signal that a loop aborts is given, and what the other place has. */
const PLACEMENTS: ((own: AbortSignal) => { step?: AbortSignal; context?: AbortSignal })[] = [
  (own) => ({ step: own }),
  (own) => ({ step: new AbortController().signal, context: own }),
  (own) => ({ step: own, context: own }),
  (own) => ({ step: own, context: LASTING }),
  (own) => ({ step: LASTING, context: own }),
];

/** What all loops add up to. Its size does not depend on how many there are. */
export class Ledger {
  loops = 0;
  toolRuns = 0;
  ranTwice = 0;
  ranOnBadArguments = 0;
  neverRan = 0;
  badProposals = 0;
  interruptedTools = 0;
  /** By position in their reply: the chunks that were read, and those at which the reader aborted. */
  readonly chunksRead: Tally = {};
  readonly abortedAt: Tally = {};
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
  readonly #place: (typeof PLACEMENTS)[number];

  constructor(
    readonly id: number,
    plan: PlannedCall[][],
    private readonly ledger: Ledger,
    private readonly random: Random,
  ) {
    this.#calls = plan.flat();
    this.#place = pick(random, PLACEMENTS);
  }

  /** The options of the next operation. */
  get step(): { ctx: llm.Context<Order>; signal: AbortSignal | undefined } {
    const { step, context } = this.#place(this.#controller.signal);
    return { ctx: new llm.Context({ deps: this, signal: context }), signal: step };
  }

  /** Gives what a reader calls at each chunk. In some streams it aborts at one, in either way. */
  watch(stream: llm.StreamResponse): () => void {
    const target = this.random() < CUT_STREAM_SHARE ? Math.floor(this.random() * MAX_CHUNKS) : -1;
    let position = 0;
    return () => {
      count(this.ledger.chunksRead, String(position));
      if (position++ !== target) return;
      count(this.ledger.abortedAt, String(target));
      this.#wasAborted = true;
      if (this.random() < 0.5) stream.abort();
      else this.abort();
    };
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
