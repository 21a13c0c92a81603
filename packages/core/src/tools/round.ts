import {
  ToolCancelledError,
  ToolDeniedError,
  ToolTimeoutError,
  untilAborted,
  UsageError,
} from "../errors";
import type { ToolCall } from "../messages/content";
import { ToolOutput } from "../messages/tool-output";
import { askAbout, mayNeedDecision, pendingApproval, screen } from "./approvals";
import type { CallState, Decision, PendingApproval } from "./call-state";
import type { Runnable } from "./checks";
import { signalOf } from "./context";
import { type Attempt, failed, pipeline } from "./pipeline";
import { type ExecuteOptions, type Policy, reportFailure, toolSeam } from "./policy";
import { Queue } from "./queue";
import { ABORTED } from "./run-scope";

export type Offered = ReadonlyMap<string, Runnable>;

/** The tool calls of one reply: their decisions, their order and their outputs. */
export class Round {
  readonly states: readonly CallState[];
  readonly #reads: Queue;
  readonly #writes = new Queue(() => 1);

  /** @param missingDecision The error for a write with no decision. Without it, such a write is denied. */
  constructor(
    readonly offered: Offered,
    public policy: Policy,
    toolCalls: readonly ToolCall[],
    replyId: string,
    private readonly missingDecision?: () => Error,
  ) {
    this.states = toolCalls.map((toolCall, position) => ({
      toolCall,
      idempotencyKey: `${replyId}-${position}`,
    }));
    this.#reads = new Queue(() => this.policy.limits.maxConcurrentTools);
  }

  get pendingApprovals(): PendingApproval[] {
    return this.states.flatMap(({ pending, decision, output }) =>
      pending && !decision && !output ? [pending] : [],
    );
  }

  /** Brings `pendingApprovals` up to date. Undefined where there is nothing to wait for. */
  screenAll(given: ExecuteOptions): Promise<unknown> | undefined {
    const work: Promise<void>[] = [];
    for (const state of this.states.slice(0, this.policy.limits.maxToolCalls)) {
      const tool = this.offered.get(state.toolCall.name);
      if (mayNeedDecision(state, tool))
        work.push(
          this.#reads.run(() => screen(state, tool, this.policy.authorize, this.#resolve(given))),
        );
    }
    return work.length > 0 ? Promise.all(work) : undefined;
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
  async runAll(given: ExecuteOptions): Promise<ToolOutput[]> {
    const options = this.#resolve(given);
    const screening = this.screenAll(options);
    if (screening) {
      await screening;
      if (options.approve)
        for (const state of this.states) await askAbout(state, options.approve, options.signal);
      if (this.pendingApprovals.length > 0 && !options.signal?.aborted)
        throw this.missingDecision!();
    }
    return Promise.all(
      this.states.map((state, position) =>
        this.#run(state, position, this.offered, options, false),
      ),
    );
  }

  /** @param offered The tools of the caller, of which only those that this round offered can run. */
  runOne(state: CallState, offered: Offered, given: ExecuteOptions): Promise<ToolOutput> {
    const allowed =
      offered === this.offered
        ? offered
        : new Map([...offered].filter(([name]) => this.offered.has(name)));
    return this.#run(state, this.states.indexOf(state), allowed, this.#resolve(given), true);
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

  #resolve({ ctx = this.policy.ctx, approve, signal }: ExecuteOptions): ExecuteOptions {
    return { ctx, approve, signal: signalOf(signal, ctx) };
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
    const isWrite = this.#isWrite(state);
    const isShared = state.attempt !== undefined;
    state.attempt ??= (isWrite ? this.#writes : this.#reads)
      .run(async () => {
        try {
          const blocked = state.output ?? this.#obstacle(state, isWrite, options);
          state.rejection = undefined;
          return this.#close(
            state,
            blocked ?? (await this.#attempt(state, offered, options, mustAsk)),
            options,
          );
        } catch (thrown) {
          state.rejection = { thrown };
          throw thrown;
        }
      })
      .finally(() => (state.attempt = undefined));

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

  #isWrite({ toolCall }: CallState): boolean {
    return this.offered.get(toolCall.name)?.definition().write !== undefined;
  }

  #obstacle(
    state: CallState,
    isWrite: boolean,
    { signal }: ExecuteOptions,
  ): ToolOutput | undefined {
    if (state.execution) return undefined;
    if (signal?.aborted) return notStarted(state, ABORTED);
    // An earlier write that is still open must not be overtaken.
    const stuck =
      isWrite &&
      this.states
        .slice(0, this.states.indexOf(state))
        .find((other) => other.rejection && !other.output && this.#isWrite(other));
    if (stuck) throw stuck.rejection!.thrown;
    // That write may still be running, and this one may depend on it.
    const isUnsafe =
      isWrite &&
      this.states.some((other) => isOutcomeUnknown(other.output) && this.#isWrite(other));
    return isUnsafe ? notStarted(state, "the outcome of an earlier write is unknown.") : undefined;
  }

  async #attempt(
    state: CallState,
    offered: Offered,
    options: ExecuteOptions,
    mustAsk: boolean,
  ): Promise<ToolOutput> {
    const { toolCall, idempotencyKey } = state;
    const { authorize, middleware } = this.policy;
    const tool = offered.get(toolCall.name);
    if (mustAsk && options.approve && mayNeedDecision(state, tool)) {
      await screen(state, tool, authorize, options);
      await askAbout(state, options.approve, options.signal);
    }
    const undecided = (args: unknown): ToolOutput => {
      state.pending = pendingApproval(state, args);
      if (this.missingDecision) throw this.missingDecision();
      return failed(
        toolCall,
        new ToolDeniedError(toolCall.name, "it needs confirmation, and there is nobody to ask."),
      );
    };
    const attempt: Attempt = { state, offered, authorize, signal: options.signal, undecided };
    const layers = middleware.flatMap((hooks) => hooks.tool ?? []);
    return toolSeam.run({ toolCall, ctx: options.ctx, idempotencyKey }, layers, (run) =>
      pipeline(attempt, run),
    );
  }

  #close(state: CallState, output: ToolOutput, { ctx, signal }: ExecuteOptions): ToolOutput {
    if (state.output) return state.output;
    // A call that an abort kept from starting stays open, so that a later run can make it.
    const { error } = output;
    if (!(signal?.aborted && error instanceof ToolCancelledError && !error.started))
      state.output = output;
    reportFailure(this.policy, output, {
      toolCall: state.toolCall,
      ctx,
      idempotencyKey: state.idempotencyKey,
    });
    return output;
  }
}

/** A call's output or, while its tool is running, one that says that the outcome is unknown. */
export function outputSoFar(
  { output, execution, scope, toolCall }: CallState,
  reason: string,
): ToolOutput | undefined {
  if (output || execution instanceof ToolOutput) return output ?? (execution as ToolOutput);
  return scope?.started
    ? failed(toolCall, new ToolCancelledError(toolCall.name, true, reason))
    : undefined;
}

function notStarted({ toolCall }: CallState, reason: string): ToolOutput {
  return failed(toolCall, new ToolCancelledError(toolCall.name.slice(0, 100), false, reason));
}

function isOutcomeUnknown(output: ToolOutput | undefined): boolean {
  const error = output?.error;
  return (
    error instanceof ToolTimeoutError || (error instanceof ToolCancelledError && error.started)
  );
}
