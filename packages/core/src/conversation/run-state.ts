import { tell } from "../environment/environment";
import type { RunEnd, RunEvent, RunInfo } from "../environment/events";
import type { Middleware } from "../environment/middleware";
import { AbortError } from "../errors";
import type { PendingApproval } from "../execution/approval";
import { cancelled } from "../execution/failures";
import type { Policy } from "../execution/policy";
import type { RunBounds } from "../execution/run-bounds";
import type { ToolExecution } from "../execution/tool-execution";
import type { ToolCall } from "../messages/content";
import type { ToolOutput } from "../messages/tool-output";
import type { EventQueue } from "./event-queue";
import type { Turn } from "./turn";

/** The tool call that a run lies inside, and the run that made that call. */
interface Outer {
  readonly run: RunState;
  readonly execution: ToolExecution;
}

const isListener = ({ onEvent }: Middleware): boolean => onEvent !== undefined;

/**
 * One run, whether a hand-written loop, `runTools` or `run` drives it. It sends the run's events and
 * keeps them well formed: the start comes first, each tool ends once, and nothing follows the end.
 */
export class RunState {
  readonly info: RunInfo;
  /** Its latest turn. It does not keep the earlier ones. */
  turn: Turn | undefined;
  /** Set by `response.run()`. */
  reader: EventQueue | undefined;
  #ending: RunEnd | undefined;
  #hasBegun = false;
  #outer: Outer | undefined;
  readonly #policy: Policy;
  /** The tool calls of the latest turn that have had their `tool_start`, with the runs inside them until their `tool_end`. */
  readonly #tools = new Map<ToolExecution, RunState[] | undefined>();
  #announced: Set<ToolCall> | undefined;

  constructor(
    policy: Policy,
    readonly bounds: RunBounds,
    previous?: RunInfo,
  ) {
    this.#policy = policy;
    const { name } = policy.environment.origin;
    this.info = { id: crypto.randomUUID(), name, isSubAgent: policy.idPrefix !== "", previous };
  }

  get ending(): RunEnd | undefined {
    return this.#ending;
  }

  get hasBegun(): boolean {
    return this.#hasBegun;
  }

  /** Whether anything reads or listens to its events. */
  get isHeard(): boolean {
    const { middleware } = this.#policy.environment;
    if (this.reader ?? this.#outer?.run.isHeard) return true;
    return middleware.some(isListener);
  }

  isHeardBy(listener: Middleware): boolean {
    const { middleware } = this.#policy.environment;
    return middleware.includes(listener) || Boolean(this.#outer?.run.isHeardBy(listener));
  }

  moveTo(turn: Turn): void {
    this.#closeTools();
    if (this.#tools.size > 0) this.#tools.clear();
    this.#announced = undefined;
    this.turn = turn;
  }

  begin(): void {
    if (this.#hasBegun) return;
    this.#hasBegun = true;
    const { execution, operation } = this.#policy.parent ?? {};
    const run = operation?.run;
    if (run?.admit(execution!, this)) this.#outer = { run, execution: execution! };
    void this.#deliver({ type: "run_start", runId: this.info.id });
  }

  /** Takes a run as lying inside a tool call, unless that call has ended. */
  admit(execution: ToolExecution, inner: RunState): boolean {
    return !this.#ending && this.#tools.get(execution)?.push(inner) !== undefined;
  }

  /** Where a reader is too far behind, it gives a promise to wait for. */
  emit(event: RunEvent): Promise<void> | undefined {
    if (this.#ending) return undefined;
    if (!this.#hasBegun) this.begin();
    return this.#deliver(event);
  }

  announce(approvals: readonly PendingApproval[]): void {
    for (const approval of approvals) {
      if (this.#announced?.has(approval.toolCall)) continue;
      (this.#announced ??= new Set()).add(approval.toolCall);
      void this.emit({ type: "approval_required", approval });
    }
  }

  toolStarted(execution: ToolExecution): void {
    if (this.#ending ?? this.#tools.has(execution)) return;
    this.#tools.set(execution, []);
    void this.emit({ type: "tool_start", toolCall: execution.toolCall });
  }

  toolProgressed(execution: ToolExecution, value: unknown): void {
    if (this.#tools.get(execution))
      void this.emit({ type: "tool_progress", toolCall: execution.toolCall, value });
  }

  toolEnded(execution: ToolExecution, output: ToolOutput): void {
    if (this.#ending ?? execution.isReported) return;
    this.toolStarted(execution);
    const inner = this.#tools.get(execution);
    if (!inner) return;
    for (const run of inner) run.end("aborted", output.error ?? undefined);
    this.#tools.set(execution, undefined);
    execution.isReported = output === execution.output;
    void this.emit({ type: "tool_end", toolCall: execution.toolCall, output });
  }

  /** What it has sent of its latest turn's tools, for a reader that comes late. */
  toolEventsSoFar(): RunEvent[] {
    return [...this.#tools].flatMap(([{ toolCall, output }, isOpen]): RunEvent[] => [
      { type: "tool_start", toolCall },
      ...(output && !isOpen ? [{ type: "tool_end" as const, toolCall, output }] : []),
    ]);
  }

  fail(error: unknown): void {
    this.end(error instanceof AbortError ? "aborted" : "failed", error);
  }

  /** A run in which nothing has happened ends in silence. */
  end(status: RunEnd["status"], error?: unknown): void {
    if (this.#ending) return;
    this.#closeTools(status === "paused");
    this.#ending = { type: "run_end", status, ...(error !== undefined && { error }) };
    if (this.#hasBegun) void this.#deliver(this.#ending);
    this.#outer = this.reader = undefined;
  }

  /** @param isPause Whether the calls that wait for a decision stay open. */
  #closeTools(isPause = false): void {
    for (const [execution, isOpen] of this.#tools) {
      if (!isOpen) continue;
      const { state, toolCall } = execution;
      if (isPause && (state === "paused" || state === "awaiting approval")) continue;
      const reason = "the run has stopped.";
      this.toolEnded(
        execution,
        execution.outputSoFar(reason) ?? cancelled(toolCall, false, reason),
      );
    }
  }

  #deliver(event: RunEvent): Promise<void> | undefined {
    const outer = this.#outer;
    for (const middleware of this.#policy.environment.middleware) {
      // One that also listens to an outer run hears this event there, as a nested one.
      if (middleware.onEvent && !outer?.run.isHeardBy(middleware))
        tell(middleware, "onEvent", [event, this.info]);
    }
    const room = this.reader?.push(event);
    if (!outer) return room;
    const { toolCall } = outer.execution;
    return outer.run.emit({ type: "nested", toolCall, run: this.info, event }) ?? room;
  }
}
