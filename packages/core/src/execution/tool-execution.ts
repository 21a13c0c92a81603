import type { Turn } from "../conversation/turn";
import type { Environment } from "../environment/environment";
import type { Bill } from "../messages/bill";
import type { ToolCall } from "../messages/content";
import { ToolOutput } from "../messages/tool-output";
import { NO_USAGE } from "../messages/usage";
import type { SavedSubAgent } from "../saving/form";
import { digest } from "../schema/canonical";
import { comparable } from "../schema/exact-numbers";
import { Approval } from "./approval";
import type { AttemptScope } from "./attempt-scope";
import { cancelled, failed } from "./failures";
import type { Round } from "./round";

const NO_WRITES: readonly string[] = [];

/**
 * Where a tool call stands. It moves down this list, and goes back only if it is stopped before its
 * tool starts, or when its paused sub-agent goes on.
 */
export type ToolCallState =
  "proposed" | "awaiting approval" | "queued" | "running" | "paused" | "done";

/** One tool call, from its proposal to its output. It is what makes the call run once. */
export class ToolExecution {
  readonly approval = new Approval();
  idempotencyKey: string;
  /** The attempt in progress, from its wait in the queue to the end of its middleware. */
  attempt: Promise<ToolOutput> | undefined;
  scope: AttemptScope | undefined;
  /** What the last attempt rejected with. */
  rejection: { readonly thrown: unknown } | undefined;
  /** Set once the tool is invoked. It outlives an attempt that a middleware fails. */
  result: ToolOutput | Promise<ToolOutput> | undefined;
  /** The first turn of its sub-agent, while that is running or paused. */
  subAgent: Turn | undefined;
  /** A paused sub-agent that has not been loaded yet. */
  savedSubAgent: SavedSubAgent | undefined;
  /** The tokens of the runs inside its tool. */
  nestedUsage = NO_USAGE;
  nestedBill: Bill | undefined;
  /** Whether a run has had the `tool_end` of its output. */
  isReported = false;
  /** The latest round of each conversation inside its tool, a sub-agent's or one made by hand. */
  innerRounds: Map<Environment, Round> | undefined;
  /** The names of the writes that those have started. */
  innerWrites = NO_WRITES;
  #output: ToolOutput | undefined;

  /** @param callKey No other call has it. */
  constructor(
    readonly toolCall: ToolCall,
    readonly callKey: string,
    idempotencyKey = callKey,
  ) {
    this.idempotencyKey = idempotencyKey;
  }

  get state(): ToolCallState {
    if (this.#output) return "done";
    if (this.result) return "running";
    if (this.subAgent ?? this.savedSubAgent) return "paused";
    if (this.approval.pending && !this.approval.decision) return "awaiting approval";
    return this.attempt ? "queued" : "proposed";
  }

  /** Whether it is too late to decide on it. */
  get hasStarted(): boolean {
    const { state } = this;
    return state === "running" || state === "paused" || state === "done";
  }

  get output(): ToolOutput | undefined {
    return this.#output;
  }

  /** The round that its sub-agent has reached. */
  get innerRound(): Round | undefined {
    return this.subAgent?.latest.round;
  }

  /** Its output or, if its tool has started and not ended, one that says that the outcome is unknown. */
  outputSoFar(reason: string): ToolOutput | undefined {
    if (this.#output ?? this.result instanceof ToolOutput)
      return this.#output ?? (this.result as ToolOutput);
    return this.hasStarted || this.scope?.started
      ? this.withInnerWrites(cancelled(this.toolCall, true, reason))
      : undefined;
  }

  /** A failure's output, which also says what was done inside the tool, so that the model does not just repeat it. */
  withInnerWrites(output: ToolOutput): ToolOutput {
    if (this.innerWrites.length === 0 || !output.error) return output;
    const notice = `Before it stopped, it had started ${this.innerWrites.join(", ")}. That may have taken effect, so check before doing it again.`;
    return failed(this.toolCall, output.error, `${output.modelText} ${notice}`);
  }

  close(output: ToolOutput): void {
    this.subAgent = this.savedSubAgent = undefined;
    this.#output = output;
  }
}

export function callHash({ name, args }: ToolCall): string {
  return digest(JSON.stringify([name, args]));
}

/** A copy may have had its arguments parsed and written again. */
export function isSameCall(one: ToolCall, other: ToolCall): boolean {
  return (
    one.id === other.id &&
    one.name === other.name &&
    (one.args === other.args || comparable(one.args) === comparable(other.args))
  );
}
