import {
  ToolCancelledError,
  ToolDeniedError,
  underSignals,
  untilAborted,
  UsageError,
} from "../errors";
import type { ToolCall } from "../messages/content";
import type { ToolOutput } from "../messages/tool-output";
import { askAbout, mayNeedDecision, screen } from "./approvals";
import type { CallState, Decision, PendingApproval } from "./call-state";
import type { Runnable } from "./checks";
import { signalOf } from "./context";
import { failed, notStarted, outputSoFar } from "./failures";
import { type Attempt, pipeline } from "./pipeline";
import {
  type ExecuteOptions,
  type OpenDecisions,
  type Policy,
  processHooks,
  reportFailure,
  scheduleSeam,
  type ToolHooks,
  type ToolRun,
  toolSeam,
} from "./policy";
import { Queue } from "./queue";
import { ABORTED } from "./run-scope";
import { afterWrite, repeatedKeys, type UnknownWrite } from "./unknown-writes";
import { obstacleTo, outwait } from "./write-order";

export type Offered = ReadonlyMap<string, Runnable>;

/** The tool calls of one reply: their decisions, their order and their outputs. */
export class Round {
  readonly states: readonly CallState[];
  /** Set once its response is saved. Rounds that have the same one share a run of each write. */
  copyId: string | undefined;
  readonly #reads: Queue;
  readonly #isProposed: boolean;
  #unclosed: number;
  /** Ends when the latest write has, with all of its middleware. */
  #lastWrite: Promise<unknown> | undefined;

  /** @param missingDecision The error for a write with no decision. Without it, such a write is denied. */
  constructor(
    readonly offered: Offered,
    public policy: Policy,
    toolCalls: readonly ToolCall[],
    replyId: string,
    private missingDecision?: (() => Error) | undefined,
  ) {
    this.#isProposed = missingDecision !== undefined;
    this.#unclosed = toolCalls.length;
    const repeated = repeatedKeys(policy.unknownWrites, toolCalls, (name) =>
      offered.get(name)?.definition(),
    );
    this.states = toolCalls.map((toolCall, position) => {
      const callKey = `${replyId}-${position}`;
      return { toolCall, callKey, idempotencyKey: repeated[position] ?? callKey };
    });
    this.#reads = new Queue(() => this.policy.limits.maxConcurrentTools);
  }

  get pendingApprovals(): PendingApproval[] {
    return this.states.flatMap(({ pending, decision, output }) =>
      pending && !decision && !output ? [pending] : [],
    );
  }

  /** Brings `pendingApprovals` up to date. Undefined where there is nothing to wait for. */
  screenAll(given: ExecuteOptions): Promise<unknown> | undefined {
    const open = this.states
      .slice(0, this.policy.limits.maxToolCalls)
      .filter((state) => mayNeedDecision(state, this.#toolOf(state)));
    if (open.length === 0) return undefined;
    return this.#operate(given, (options) =>
      Promise.all(
        open.map((state) =>
          this.#reads.run(() => screen(state, this.#toolOf(state)!, this.policy, options)),
        ),
      ),
    );
  }

  /** The writes whose outcome is unknown, this round's included. */
  unknownWrites(earlier = this.policy.unknownWrites): readonly UnknownWrite[] {
    return this.#writes.reduce(
      (unknown, state) =>
        afterWrite(unknown, state, this.#toolOf(state)!.definition(), outputSoFar(state, ABORTED)),
      earlier,
    );
  }

  decide(id: string, decision: Decision): void {
    const state = this.states.find(({ toolCall }) => toolCall.id === id);
    if (!state) {
      const ids = this.states.map(({ toolCall }) => toolCall.id).join(", ") || "none";
      throw new UsageError(`This response has no call with the id "${id}". Its calls are: ${ids}.`);
    }
    if ((state.output ?? state.execution) && state.decision?.approved !== decision.approved) {
      throw new UsageError(
        `Call "${id}" is already closed, so it is too late to decide. Decide before executeTools().`,
      );
    }
    state.decision = decision;
    state.stopAsking?.();
  }

  /** Gets every missing decision first: while one is missing, nothing runs. */
  runAll(given: ExecuteOptions): Promise<ToolOutput[]> {
    this.policy.bounds.admit(given.signal);
    return this.#operate(given, async (options) => {
      const screening = this.screenAll(options);
      if (screening) {
        await screening;
        if (options.approve)
          for (const state of this.states) await askAbout(state, options.approve, options.signal);
        else await this.#confirm(this.states, options);
        if (this.pendingApprovals.length > 0 && !options.signal?.aborted) throw this.#pause();
      }
      return Promise.all(
        this.states.map((state, position) =>
          this.#run(state, position, this.offered, options, false),
        ),
      );
    });
  }

  /** @param offered The tools of the caller, of which only those that this round offered can run. */
  runOne(state: CallState, offered: Offered, given: ExecuteOptions): Promise<ToolOutput> {
    const allowed =
      offered === this.offered
        ? offered
        : new Map([...offered].filter(([name]) => this.offered.has(name)));
    const tool = allowed.get(state.toolCall.name);
    this.policy.bounds.admit(given.signal);
    return this.#operate(given, async (options) => {
      if (!options.approve && mayNeedDecision(state, tool) && this.#confirmers().length > 0) {
        await screen(state, tool, this.policy, options);
        await this.#confirm([state], options);
      }
      return this.#run(state, this.states.indexOf(state), allowed, options, true);
    });
  }

  /** Closes each call that has no output, and stops those that are running. */
  cancelAll(reason: string): ToolOutput[] {
    return this.states.map((state) => {
      if (state.output) return state.output;
      const output = this.#close(
        state,
        outputSoFar(state, reason) ?? notStarted(state, reason),
        this.policy,
      );
      state.scope?.cancel(reason);
      state.stopAsking?.();
      return output;
    });
  }

  /** Runs `work` with the context that holds, and one signal for all that can stop it. */
  #operate<Result>(
    { ctx = this.policy.ctx, approve, signal: own }: ExecuteOptions,
    work: (options: ExecuteOptions) => Promise<Result>,
  ): Promise<Result> {
    const signals = [own, this.policy.bounds.signal, signalOf(ctx)];
    return underSignals(
      signals,
      (signal) => work({ ctx, approve, signal }),
      // One call's rejection leaves the others running, and an abort still has to reach them.
      () => Promise.allSettled(this.states.flatMap(({ attempt }) => attempt ?? [])),
    );
  }

  #pause(): Error {
    this.policy.bounds.stop();
    return this.missingDecision!();
  }

  #toolOf({ toolCall }: CallState): Runnable | undefined {
    return this.offered.get(toolCall.name);
  }

  #confirmers(): NonNullable<ToolHooks["confirm"]>[] {
    return [...processHooks, ...this.policy.middleware].flatMap(({ confirm }) => confirm ?? []);
  }

  async #confirm(states: readonly CallState[], options: ExecuteOptions): Promise<void> {
    const open = states.filter((state) => mayNeedDecision(state, this.#toolOf(state)));
    const round: OpenDecisions = {
      runs: open.map((state) => this.#runOf(state, options)),
      pending: open.flatMap(({ pending }) => pending ?? []),
      decide: (id, decision) => this.decide(id, decision),
    };
    // The call's own comes before the process's.
    for (const confirm of this.#confirmers().reverse()) {
      const deciding = confirm(round);
      if (deciding) return untilAborted(deciding, options.signal, () => undefined);
    }
  }

  #run(
    state: CallState,
    position: number,
    offered: Offered,
    options: ExecuteOptions,
    mustAsk: boolean,
  ): Promise<ToolOutput> {
    if (state.output) return Promise.resolve(state.output);
    const { maxToolCalls } = this.policy.limits;
    if (position >= maxToolCalls) {
      return Promise.resolve(
        this.#close(
          state,
          notStarted(state, `one reply may make at most ${maxToolCalls} calls.`),
          options,
        ),
      );
    }
    const isShared = state.attempt !== undefined;
    state.attempt ??= this.#schedule(state, offered, options, mustAsk);

    // The pipeline answers an abort within this turn, unless middleware or another caller holds it up.
    return untilAborted(state.attempt, options.signal, async () => {
      await new Promise((resolve) => setTimeout(resolve));
      const { toolCall } = state;
      // Another caller's attempt goes on, and may yet start the tool.
      return (
        outputSoFar(state, ABORTED) ??
        failed(toolCall, new ToolCancelledError(toolCall.name, isShared, ABORTED))
      );
    });
  }

  #schedule(
    state: CallState,
    offered: Offered,
    options: ExecuteOptions,
    mustAsk: boolean,
  ): Promise<ToolOutput> {
    const isWrite = this.#isWrite(state);
    const earlierWrite = this.#lastWrite;
    const take = async (run: ToolRun): Promise<ToolOutput> => {
      const own = run.signal === options.signal ? options : { ...options, signal: run.signal };
      const { unknownWrites } = this.policy;
      if (isWrite && unknownWrites.length > 0)
        await outwait(unknownWrites, state, this.#toolOf(state)!.definition(), own.signal);
      const blocked = state.output ?? this.#obstacle(state, isWrite, own);
      state.rejection = undefined;
      if (!run.isProposed) state.idempotencyKey = run.idempotencyKey;
      const tool = offered.get(state.toolCall.name);
      if (!blocked && mustAsk && own.approve && mayNeedDecision(state, tool)) {
        await screen(state, tool, this.policy, own);
        await askAbout(state, own.approve, own.signal);
      }
      const output = blocked ?? (await this.#attempt(state, run, offered, own));
      // Reported here, since a recorded output has lost its cause and a replayed one is not news.
      if (!state.output) reportFailure(this.policy, output, run);
      return output;
    };
    const wait = (run: ToolRun): Promise<ToolOutput> =>
      !isWrite
        ? this.#reads.run(() => take(run))
        : earlierWrite
          ? earlierWrite.then(() => take(run))
          : take(run);

    const layers = this.policy.middleware.flatMap((hooks) => hooks.schedule ?? []);
    const attempt = scheduleSeam.run(this.#runOf(state, options), layers, wait).then(
      (output) => {
        state.attempt = state.scope = undefined;
        return this.#keep(state, output, options);
      },
      (thrown: unknown) => {
        state.attempt = undefined;
        state.rejection = { thrown };
        throw thrown;
      },
    );
    if (isWrite) this.#lastWrite = Promise.allSettled([earlierWrite, attempt]);
    return attempt;
  }

  #runOf(
    { toolCall, callKey, idempotencyKey, decision }: CallState,
    { ctx, signal }: ExecuteOptions,
  ): ToolRun {
    const write = this.offered.get(toolCall.name)?.definition().write;
    return {
      toolCall,
      ctx,
      signal,
      callKey,
      idempotencyKey,
      decision,
      origin: this.policy.origin,
      isProposed: this.#isProposed,
      write: typeof write === "function" ? "confirm" : write,
    };
  }

  get #writes(): CallState[] {
    return this.states.filter((state) => this.#isWrite(state));
  }

  #isWrite(state: CallState): boolean {
    return this.#toolOf(state)?.definition().write !== undefined;
  }

  #obstacle(
    state: CallState,
    isWrite: boolean,
    { signal }: ExecuteOptions,
  ): ToolOutput | undefined {
    if (state.execution) return undefined;
    if (signal?.aborted) return notStarted(state, ABORTED);
    return isWrite ? obstacleTo(state, this.#writes, this.policy.unknownWrites) : undefined;
  }

  #attempt(
    state: CallState,
    run: ToolRun,
    offered: Offered,
    options: ExecuteOptions,
  ): Promise<ToolOutput> {
    const { toolCall } = state;
    const { policy } = this;
    const undecided = (): ToolOutput => {
      if (this.missingDecision) throw this.#pause();
      return failed(
        toolCall,
        new ToolDeniedError(toolCall.name, "it needs confirmation, and there is nobody to ask."),
      );
    };
    const copyId = (): string | undefined => this.copyId;
    const attempt: Attempt = { state, offered, policy, signal: options.signal, copyId, undecided };
    const layers = policy.middleware.flatMap((hooks) => hooks.tool ?? []);
    const { decision } = state;
    return toolSeam.run(run.decision === decision ? run : { ...run, decision }, layers, (changed) =>
      pipeline(attempt, changed),
    );
  }

  #close(state: CallState, output: ToolOutput, options: ExecuteOptions): ToolOutput {
    const kept = this.#keep(state, output, options);
    reportFailure(this.policy, kept, this.#runOf(state, options));
    return kept;
  }

  #keep(state: CallState, output: ToolOutput, { signal }: ExecuteOptions): ToolOutput {
    // A call that an abort kept from starting stays open, so that a later run can make it.
    const { error } = output;
    const staysOpen = signal?.aborted && error instanceof ToolCancelledError && !error.started;
    if (state.output || staysOpen) return state.output ?? output;
    // The history keeps this round through its calls, and must not keep every earlier response with it.
    if (--this.#unclosed === 0) this.missingDecision = undefined;
    return (state.output = output);
  }
}
