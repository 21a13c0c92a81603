import type { RunEvent } from "../environment/events";
import { ApprovalRequiredError, checkOptions, StreamRestarted, UsageError } from "../errors";
import { chunksOf } from "../messages/chunks";
import type { TotalUsage } from "../messages/usage";
import { EventQueue } from "./event-queue";
import { costOf } from "./money/cost";
import type { Response } from "./response";
import type { ResponseKind } from "./resume";
import type { RunState } from "./run-state";
import { LOOP_RULES, runLoop, type RunToolsOptions } from "./tool-loop";
import type { Turn } from "./turn";

/**
 * A tool loop in progress, whose events can be read as they happen. It goes on until the model
 * answers, a write needs a decision, or it fails. Leaving a loop over its events early aborts it.
 */
export class Run<Current = Response> implements AsyncIterable<RunEvent> {
  readonly #first: Turn;
  readonly #kind: ResponseKind;
  readonly #state: RunState;
  readonly #queue: EventQueue;
  readonly #controller = new AbortController();
  /** It never rejects, so a run that nobody awaits leaves no unhandled rejection. */
  readonly #outcome: Promise<{ readonly error: unknown } | undefined>;
  /** The text of the finished replies, with which `textStream` begins again after a restart. */
  readonly #texts: string[] = [];
  #isBeingRead = false;

  /** Use `response.run()`. */
  constructor(first: Turn, kind: ResponseKind, options: RunToolsOptions<Current>) {
    checkOptions("run()", options, LOOP_RULES);
    const turn = first.latest;
    if (first.looping ?? turn.run.reader) {
      throw new UsageError(
        "This response's tools are being run already. Read the run that has begun, or await its end first.",
      );
    }
    // A reply that has just come opens its run, even if it has ended that too.
    const hasCalls = Boolean(turn.round?.executions.length);
    this.#state = hasCalls ? turn.openRun() : turn.run;
    this.#first = first;
    this.#kind = kind;
    this.#queue = new EventQueue(eventsSoFar(this.#state, turn));
    if (!this.#state.ending) {
      this.#state.reader = this.#queue;
      this.#state.begin();
    }
    this.#outcome = this.#drive(options);
  }

  /** The `runId` of its `run_start`. */
  get id(): string {
    return this.#state.info.id;
  }

  /** The tokens since the user's message, those of sub-agents included. */
  get usage(): TotalUsage {
    return this.#state.turn!.totalUsage;
  }

  /** The US dollars since the user's message, with sub-agents and summaries. Null if a price or a usage is unknown. */
  get cost(): number | null {
    return costOf(this.#state.turn!.bill);
  }

  /** The latest response. After an abort or a failure, it has any text that did arrive. */
  get response(): Current {
    const turn = this.#state.turn!;
    return this.#kind.viewOf(turn.live?.hasContent ? turn : this.#first.latest) as Current;
  }

  /** Every event, up to `run_end`. A failure does not throw here: it is in that event. */
  [Symbol.asyncIterator](): AsyncIterableIterator<RunEvent> {
    return this.#read((event) => event);
  }

  /** The text of all its replies, with `separator` after each text part. It throws if the run is aborted or fails. */
  textStream(separator = "\n"): AsyncIterableIterator<string> {
    let hasText = false;
    const again = this.#texts.map((text) => text + separator).join("");
    return this.#read((event) => {
      if (event.type === "text_chunk") return ((hasText = true), event.delta);
      if (event.type === "text_end_chunk") return separator || undefined;
      if (event.type === "run_end" && "error" in event) throw event.error;
      if (event.type === "reply_restart" && hasText) {
        this.#isBeingRead = false;
        throw new StreamRestarted(this.#state.turn!.retryFailures.at(-1));
      }
      if (event.type === "reply_end") {
        this.#texts.push(...event.response.texts.map(({ text }) => text));
        hasText = false;
      }
      return undefined;
    }, again || undefined);
  }

  /** Stops its request and its tools, those of sub-agents too. */
  abort(reason?: unknown): void {
    this.#controller.abort(reason);
  }

  /**
   * Waits for the run's end, and gives the response that has the answer or, at a pause,
   * `pendingApprovals`. It rejects if the run was aborted or has failed.
   */
  async finish(): Promise<Current> {
    this.#queue.release();
    const failure = await this.#outcome;
    if (failure && !(failure.error instanceof ApprovalRequiredError)) throw failure.error;
    return this.#kind.viewOf(this.#first.latest) as Current;
  }

  async #drive(options: RunToolsOptions<Current>): Promise<{ error: unknown } | undefined> {
    // So that an abort() right after run() comes before the first tool.
    await Promise.resolve();
    try {
      await runLoop(this.#first, this.#kind, options, this.#controller.signal);
      this.#state.end("done");
      return undefined;
    } catch (error) {
      this.#state.fail(error);
      return { error };
    }
  }

  /** Yields what `pick` makes of each event. An async generator would cost several promises for each. */
  #read<Item>(
    pick: (event: RunEvent) => Item | undefined,
    first?: Item,
  ): AsyncIterableIterator<Item> {
    const queue = this.#queue;
    if (this.#isBeingRead || queue.hasDiscarded) {
      throw new UsageError(
        "A run's events can be read once, and not after finish(). For a second listener, use middleware's onEvent.",
      );
    }
    this.#isBeingRead = queue.hasReader = true;
    let held = first;
    let isDone = false;
    const next = async (): Promise<IteratorResult<Item, undefined>> => {
      while (held === undefined && !isDone) {
        const event = queue.take();
        if (!event) await queue.arrival();
        else {
          isDone = event.type === "run_end";
          held = pick(event);
        }
      }
      const value = held;
      held = undefined;
      return value === undefined ? { value: undefined, done: true } : { value, done: false };
    };
    const leave = async (): Promise<IteratorReturnResult<undefined>> => {
      if (!isDone) this.abort();
      isDone = true;
      queue.release();
      await this.#outcome;
      return { value: undefined, done: true };
    };
    const iterator: AsyncIterableIterator<Item> = {
      next,
      return: leave,
      [Symbol.asyncIterator]: () => iterator,
    };
    return iterator;
  }
}

/** What the run has sent of this turn before `run()` was called. */
function eventsSoFar(state: RunState, turn: Turn): RunEvent[] {
  const { ending, hasBegun, info } = state;
  if (!hasBegun && !ending) return [];
  const { outgoing, live, reply, response } = turn;
  const ofReply: RunEvent[] = [
    { type: "reply_start", modelId: outgoing.conversation.model.modelId },
    ...(live?.log.chunks ?? chunksOf(response.content)),
    ...(turn.isWhole ? [{ type: "reply_end" as const, modelId: reply!.modelId, response }] : []),
  ];
  return [
    { type: "run_start", runId: info.id },
    // A run that goes on after a pause, or from a saved response, does not repeat the reply.
    ...(state === outgoing.run && turn.wasSent ? ofReply : []),
    ...state.toolEventsSoFar(),
    ...(ending ? [ending] : []),
  ];
}
