import type { ToolAttempt } from "../environment/middleware";
import { type Charge, chargesOn, UNKNOWN_CHARGES, withCharges } from "../messages/bill";
import { addUsage, type TotalUsage } from "../messages/usage";
import type { Operation } from "./policy";
import type { Round } from "./round";
import type { ToolExecution } from "./tool-execution";

/** What middleware is shown of a tool call. */
export function attemptOf(execution: ToolExecution, operation: Operation): ToolAttempt {
  const { toolCall, callKey, idempotencyKey, approval } = execution;
  const { round, run, ctx, signal } = operation;
  const tool = round.offered.get(toolCall.name);
  const write = tool?.definition().write;
  return {
    toolCall,
    ctx,
    signal,
    callKey,
    idempotencyKey,
    decision: approval.decision,
    origin: round.policy.environment.origin,
    run: run?.info,
    write: typeof write === "function" ? "confirm" : write,
    subAgent: tool?.subAgent && {
      earlier: earlierSubAgents(execution, round),
      timeoutMs: tool.definition().options.timeoutMs,
    },
    nestedUsage: new NestedUsage(execution, round),
  };
}

function earlierSubAgents(execution: ToolExecution, round: Round): Promise<unknown> {
  const others = round.executions.filter(
    (other) => other !== execution && round.offered.get(other.toolCall.name)?.subAgent,
  );
  return Promise.allSettled(others.flatMap(({ attempt }) => attempt ?? []));
}

/** The tokens of the runs inside one tool call. They count for the run around it too. */
export class NestedUsage {
  readonly #execution: ToolExecution;
  readonly #round: Round;

  constructor(execution: ToolExecution, round: Round) {
    this.#execution = execution;
    this.#round = round;
  }

  get total(): TotalUsage {
    return this.#execution.nestedUsage;
  }

  get charges(): readonly Charge[] {
    return chargesOn(this.#execution.nestedBill);
  }

  /** @param usage Null where a provider gave no figures. */
  add(usage: TotalUsage | null, charges = UNKNOWN_CHARGES): void {
    this.#execution.nestedUsage = addUsage(this.total, usage);
    this.#execution.nestedBill = withCharges(this.#execution.nestedBill, charges);
    (this.#round.turn ?? this.#round.policy.parent)?.spend(usage, charges);
  }
}
