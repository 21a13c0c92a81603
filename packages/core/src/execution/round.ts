import type { RunState } from "../conversation/run-state";
import type { Turn } from "../conversation/turn";
import { scopeOf, signalOf } from "../environment/context";
import {
  AbortError,
  ApprovalRequiredError,
  CostBudgetError,
  TokenBudgetError,
  ToolCancelledError,
  underSignals,
  UsageError,
} from "../errors";
import type { ToolCall } from "../messages/content";
import type { ToolOutput } from "../messages/tool-output";
import type { Decision, PendingApproval } from "./approval";
import { mayNeedDecision, screenAll, settleApprovals } from "./approvals";
import { attemptOf } from "./attempt";
import { ABORTED } from "./attempt-scope";
import { cancelled } from "./failures";
import type { ExecuteOptions, Operation, Policy } from "./policy";
import type { RunBounds } from "./run-bounds";
import type { Offered } from "./runnable";
import { Scheduler } from "./scheduler";
import { ToolExecution } from "./tool-execution";
import { afterInnerRun, afterWrite, repeatedKeys, type UnknownWrite } from "./unknown-writes";

/** The tool calls of one reply, with their decisions and outputs. */
export class Round {
  readonly executions: readonly ToolExecution[];
  /** Set once its response is saved. Rounds that have the same one run each write once between them. */
  copyId: string | undefined;
  readonly #scheduler = new Scheduler(this);
  #turn: Turn | undefined;
  #unclosed: number;

  /** @param turn Absent for a call that the app made up. */
  constructor(
    readonly offered: Offered,
    public policy: Policy,
    readonly bounds: RunBounds,
    readonly toolCalls: readonly ToolCall[],
    replyId: string,
    turn?: Turn,
  ) {
    this.#turn = toolCalls.length > 0 ? turn : undefined;
    this.#unclosed = toolCalls.length;
    const repeated = repeatedKeys(policy.unknownWrites, toolCalls, (name) =>
      offered.get(name)?.definition(),
    );
    this.executions = toolCalls.map(
      (toolCall, position) =>
        new ToolExecution(toolCall, `${replyId}-${position}`, repeated[position]),
    );
  }

  /** Dropped once every call is done: the history keeps its rounds, and must not keep their turns. */
  get turn(): Turn | undefined {
    return this.#turn;
  }

  /** The approvals that its own calls and its sub-agents wait for. */
  get pendingApprovals(): PendingApproval[] {
    return this.executions.flatMap(({ state, approval, innerRound }) =>
      state === "awaiting approval" ? [approval.pending!] : (innerRound?.pendingApprovals ?? []),
    );
  }

  get writes(): ToolExecution[] {
    return this.executions.filter((execution) => this.isWrite(execution));
  }

  isWrite({ toolCall }: ToolExecution): boolean {
    return this.offered.get(toolCall.name)?.definition().write !== undefined;
  }

  /** The earlier rounds' writes of unknown outcome, with those that the runs inside its tools have added or settled. */
  inheritedWrites(earlier = this.policy.unknownWrites): readonly UnknownWrite[] {
    let unknown = earlier;
    for (const execution of this.executions)
      for (const inner of execution.innerRounds?.values() ?? [])
        unknown = afterInnerRun(unknown, this.policy.unknownWrites, inner.unknownWrites());
    return unknown;
  }

  /** The writes whose outcome is unknown, this round's included. */
  unknownWrites(earlier?: readonly UnknownWrite[]): readonly UnknownWrite[] {
    return this.writes.reduce((unknown, execution) => {
      const definition = this.offered.get(execution.toolCall.name)!.definition();
      return afterWrite(unknown, execution, definition, execution.outputSoFar(ABORTED));
    }, this.inheritedWrites(earlier));
  }

  /** Some servers give later calls the same ids, and a second click on one approval must not approve another. */
  approvalIdOf({ toolCall: { id }, callKey, approval }: ToolExecution): string {
    if (approval.pending) return approval.pending.id;
    if (this.policy.idPrefix || this.policy.isChat) return this.policy.idPrefix + callKey;
    const isReused = this.#turn?.outgoing.messages.some(
      ({ role, content }) =>
        role === "assistant" && content.some((part) => "id" in part && part.id === id),
    );
    return isReused ? `${id}/${callKey}` : id;
  }

  /** Brings `pendingApprovals` up to date. Undefined where there is nothing to wait for. */
  screen(signal: AbortSignal | undefined): Promise<unknown> | undefined {
    const saved = this.executions.filter(({ savedSubAgent }) => savedSubAgent);
    const open = [...this.#undecided(), ...saved];
    if (open.length === 0) return undefined;
    return this.#operate({ signal }, this.offered, undefined, (each) => screenAll(open, each));
  }

  decide(id: string, decision: Decision): void {
    const execution = this.#find(id);
    if (!execution) {
      const own = this.executions.map((each) => this.approvalIdOf(each));
      const ids = new Set([...own, ...this.pendingApprovals.map((each) => each.id)]);
      throw new UsageError(
        `This response has no call with the id "${id}". Its calls are: ${[...ids].join(", ") || "none"}. Take the id from pendingApprovals.`,
      );
    }
    const { approval } = execution;
    if (execution.hasStarted && approval.decision?.approved !== decision.approved) {
      throw new UsageError(
        `Call "${id}" is already closed, so it is too late to decide. Decide before executeTools().`,
      );
    }
    approval.decision = decision;
    approval.stopAsking();
  }

  /** Gets every missing decision first: while one is missing, nothing runs. */
  runAll(given: ExecuteOptions): Promise<ToolOutput[]> {
    return this.#step(given, undefined, async (operation) => {
      const { run, approve, signal } = operation;
      const undecided = this.#undecided();
      if (undecided.length > 0) await this.#settle(undecided, operation);
      if (!approve && !signal?.aborted && this.#waitsForApp())
        throw new ApprovalRequiredError(this.#turn!.response);

      const started = this.executions.map((each) => this.#scheduler.start(each, operation));
      try {
        const outputs = await Promise.all(started);
        if (signal?.aborted) run?.fail(new AbortError(signal));
        return outputs;
      } catch (error) {
        // A paused run may be saved next, so its other tools finish first. Saved while running, their outputs would be lost.
        const canGoOn =
          error instanceof ApprovalRequiredError ||
          error instanceof TokenBudgetError ||
          error instanceof CostBudgetError ||
          this.executions.some(({ subAgent }) => subAgent);
        if (!canGoOn) throw error;
        await Promise.allSettled(started);
        throw error instanceof ApprovalRequiredError && this.#turn
          ? new ApprovalRequiredError(this.#turn.response)
          : error;
      }
    });
  }

  /** @param offered The tools of the caller, of which only those that this round offered can run. */
  runOne(execution: ToolExecution, offered: Offered, given: ExecuteOptions): Promise<ToolOutput> {
    const allowed = new Map([...offered].filter(([name]) => this.offered.has(name)));
    return this.#step(given, allowed, (operation) => this.#scheduler.start(execution, operation));
  }

  /** Closes each call that has no output, and stops those that are running. */
  cancelAll(reason: string): ToolOutput[] {
    const run = this.#turn?.openRun();
    const { offered, policy } = this;
    const operation = { round: this, offered, run, ctx: policy.ctx, isSingle: false };
    return this.executions.map((execution) => {
      if (execution.output) return execution.output;
      const { state, innerRound, toolCall } = execution;
      const output = execution.outputSoFar(reason) ?? cancelled(toolCall, false, reason);
      this.refuse(execution, output, operation);
      if (state === "paused" && innerRound) innerRound.#closeAll(reason);
      execution.scope?.cancel(reason);
      execution.approval.stopAsking();
      return output;
    });
  }

  /** Closes a call with an output that did not come through the pipeline. */
  refuse(execution: ToolExecution, output: ToolOutput, operation: Operation): ToolOutput {
    const kept = this.keep(execution, output, operation);
    if (kept.error)
      this.policy.environment.notify("onToolError", kept.error, attemptOf(execution, operation));
    return kept;
  }

  keep(
    execution: ToolExecution,
    output: ToolOutput,
    { run, signal }: Partial<Operation>,
  ): ToolOutput {
    // A call that an abort kept from starting, or from going on, stays open for a later step.
    const { error } = output;
    const staysOpen =
      signal?.aborted &&
      error instanceof ToolCancelledError &&
      (!error.started || execution.state === "paused");
    if (execution.output ?? staysOpen) return execution.output ?? output;
    execution.close(output);
    if (--this.#unclosed === 0) this.#turn = undefined;
    run?.toolEnded(execution, output);
    return output;
  }

  /** A chat runs what it can before it pauses: a browser sends a decision only once the reply's other calls are done. */
  async #settle(undecided: readonly ToolExecution[], operation: Operation): Promise<void> {
    try {
      await settleApprovals(undecided, operation);
    } catch (error) {
      if (!(error instanceof ApprovalRequiredError) || !this.policy.isChat) throw error;
      const free = this.#freeToStart();
      await Promise.all(free.map((each) => this.#scheduler.start(each, operation)));
      if (!operation.signal?.aborted) throw error;
    }
  }

  /** The calls that wait for no decision. A sub-agent may need one, and a write waits for the writes before it. */
  #freeToStart(): ToolExecution[] {
    const waits = ({ state, toolCall }: ToolExecution): boolean =>
      state === "awaiting approval" ||
      (state !== "done" && this.offered.get(toolCall.name)?.subAgent !== undefined);
    const { writes } = this;
    const blocked = writes.some(waits) ? writes.slice(writes.findIndex(waits)) : [];
    return this.executions.filter((each) => !waits(each) && !blocked.includes(each));
  }

  /** Closes the calls of a sub-agent whose outer call was cancelled, so that none can be approved or run later. */
  #closeAll(reason: string): void {
    for (const each of this.executions)
      this.keep(each, cancelled(each.toolCall, false, reason), {});
  }

  /** Sub-agents are searched first, so that an outer call whose id has a slash cannot take an inner call's approval. */
  #find(id: string): ToolExecution | undefined {
    for (const { innerRound } of this.executions) {
      const inner = innerRound && id.startsWith(innerRound.policy.idPrefix) && innerRound.#find(id);
      if (inner) return inner;
    }
    return this.executions.find((each) => this.approvalIdOf(each) === id);
  }

  #undecided(): ToolExecution[] {
    return this.executions.filter(
      (execution, position) =>
        position < this.policy.limits.maxToolCalls &&
        mayNeedDecision(execution, this.offered.get(execution.toolCall.name)),
    );
  }

  /** Whether a paused sub-agent needs a decision that no middleware could give. */
  #waitsForApp(): boolean {
    return (
      this.executions.some(
        (each) => each.state === "paused" && each.innerRound?.pendingApprovals.length,
      ) && !this.policy.environment.middleware.some(({ confirm }) => confirm)
    );
  }

  /** An operation that the app has asked for. If it rejects, the run has paused or failed. */
  async #step<Result>(
    given: ExecuteOptions,
    offered: Offered | undefined,
    work: (operation: Operation) => Promise<Result>,
  ): Promise<Result> {
    this.bounds.admit(given.signal);
    const run = this.#turn?.openRun();
    try {
      return await this.#operate(given, offered ?? this.offered, run, work);
    } catch (error) {
      if (error instanceof ApprovalRequiredError) {
        this.bounds.stop();
        run?.announce(this.pendingApprovals);
        run?.end("paused");
      } else run?.fail(error);
      throw error;
    }
  }

  /** Runs `work` with the context that holds, and one signal for all that can stop it. */
  #operate<Result>(
    { ctx = this.policy.ctx, approve: own, signal: given }: ExecuteOptions,
    offered: Offered,
    run: RunState | undefined,
    work: (operation: Operation) => Promise<Result>,
  ): Promise<Result> {
    const { parent } = this.policy;
    const approve = own ?? (scopeOf(ctx) ?? parent)?.operation?.approve;
    const isSingle = offered !== this.offered;
    return underSignals(
      [given, this.bounds.signal, signalOf(ctx), parent?.signal, this.#turn?.laterAbort],
      (signal) => work({ round: this, offered, run, ctx, approve, signal, isSingle }),
      // One call's rejection leaves the others running, and an abort still has to reach them.
      () => Promise.allSettled(this.executions.flatMap(({ attempt }) => attempt ?? [])),
    );
  }
}
