import { compose } from "../environment/compose";
import type { ToolAttempt } from "../environment/middleware";
import { untilAborted } from "../errors";
import type { ToolOutput } from "../messages/tool-output";
import { mayNeedDecision, settleApprovals } from "./approvals";
import { attemptOf } from "./attempt";
import { ABORTED } from "./attempt-scope";
import { cancelled } from "./failures";
import { pipeline } from "./pipeline";
import type { Operation } from "./policy";
import { Queue } from "./queue";
import type { Round } from "./round";
import type { ToolExecution } from "./tool-execution";
import { endOfAbandoned, obstacleTo, outwait } from "./write-order";

/** Gives the calls of one round their turns: reads side by side, and writes one at a time in order. */
export class Scheduler {
  readonly #reads = new Queue(() => this.round.policy.limits.maxConcurrentTools);
  /** Ends when the latest write has, with all of its middleware. */
  #lastWrite: Promise<unknown> | undefined;

  constructor(private readonly round: Round) {}

  /** The call's output. Callers that ask while it is in progress share one attempt. */
  start(execution: ToolExecution, operation: Operation): Promise<ToolOutput> {
    const { round } = this;
    const { toolCall, output } = execution;
    if (output) return Promise.resolve(output);
    const { maxToolCalls } = round.policy.limits;
    if (round.executions.indexOf(execution) >= maxToolCalls) {
      const reason = `one reply may make at most ${maxToolCalls} calls.`;
      return Promise.resolve(
        round.refuse(execution, cancelled(toolCall, false, reason), operation),
      );
    }
    const isShared = execution.attempt !== undefined;
    execution.attempt ??= this.#attempt(execution, operation);

    return untilAborted(execution.attempt, operation.signal, async () => {
      // The pipeline answers an abort at once, unless middleware or another caller holds it up.
      await new Promise((resolve) => setTimeout(resolve));
      // Another caller's attempt goes on, and may yet start the tool.
      return execution.outputSoFar(ABORTED) ?? cancelled(toolCall, isShared, ABORTED);
    });
  }

  #attempt(execution: ToolExecution, operation: Operation): Promise<ToolOutput> {
    const { round } = this;
    const isWrite = round.isWrite(execution);
    const earlierWrite = this.#lastWrite;
    const wait = (attempt: ToolAttempt): Promise<ToolOutput> => {
      const take = (): Promise<ToolOutput> => this.#take(execution, operation, attempt);
      return isWrite ? (earlierWrite?.then(take) ?? take()) : this.#reads.run(take);
    };
    const { middleware } = round.policy.environment;
    const enter = (): Promise<ToolOutput> =>
      compose(middleware, "schedule", attemptOf(execution, operation), wait);

    // A call that is run by itself keeps its place among the writes while it waits for its decision.
    const isUndecided =
      operation.isSingle &&
      mayNeedDecision(execution, operation.offered.get(execution.toolCall.name));
    const entered = isUndecided
      ? Promise.resolve(earlierWrite)
          .then(() => settleApprovals([execution], operation))
          .then(enter)
      : enter();
    const attempt = entered.then(
      (output) => {
        execution.scope?.close();
        execution.attempt = execution.scope = undefined;
        return round.keep(execution, output, operation);
      },
      (thrown: unknown) => {
        execution.attempt = undefined;
        execution.rejection = { thrown };
        throw thrown;
      },
    );
    if (isWrite)
      this.#lastWrite = Promise.allSettled([earlierWrite, attempt]).then(() => undefined);
    return attempt;
  }

  /** What happens once it is the call's turn. */
  async #take(
    execution: ToolExecution,
    given: Operation,
    attempt: ToolAttempt,
  ): Promise<ToolOutput> {
    const { round } = this;
    const { environment } = round.policy;
    const operation =
      attempt.signal === given.signal ? given : { ...given, signal: attempt.signal };
    const abandoned = round.isWrite(execution) && !execution.hasStarted && endOfAbandoned(round);
    if (abandoned) await outwait(execution, operation, abandoned);
    let output = execution.output ?? this.#obstacle(execution, operation);
    execution.rejection = undefined;
    if (!attempt.run) execution.idempotencyKey = attempt.idempotencyKey;
    if (!output) {
      operation.run?.toolStarted(execution);
      const { decision } = execution.approval;
      output = await compose<"tool", ToolAttempt, ToolOutput>(
        environment.middleware,
        "tool",
        attempt.decision === decision ? attempt : { ...attempt, decision },
        (changed) => pipeline(execution, operation, changed),
      );
    }
    // Reported inside the `schedule` layers, which may drop the cause or replay an old failure from a record.
    if (output.error && !execution.output) environment.notify("onToolError", output.error, attempt);
    return output;
  }

  #obstacle(execution: ToolExecution, { signal }: Operation): ToolOutput | undefined {
    if (execution.result) return undefined;
    if (signal?.aborted) return cancelled(execution.toolCall, execution.hasStarted, ABORTED);
    return this.round.isWrite(execution) ? obstacleTo(execution, this.round) : undefined;
  }
}
