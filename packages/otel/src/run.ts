import { type Attributes, type Span, type SpanOptions, trace } from "@opentelemetry/api";
import type { llm } from "toolscope";
import { currentScope } from "./scope";
import { endSpan, markFailed, type OpenSpan, startSpan } from "./spans";
import { Watch } from "./watch";

type Outcome = "answered" | "failed" | "paused" | "abandoned";

const runSpans = new WeakMap<llm.RunInfo, RunSpan>();

/** A run's span, which its first request or tool call starts. */
export function spanOfRun(
  run: llm.RunInfo,
  attributes: Attributes,
  idleTimeoutMs: number,
): RunSpan {
  const known = runSpans.get(run);
  if (known?.isOpen) return known;
  const earlier = known ?? (run.previous && runSpans.get(run.previous));
  return runSpans.set(run, new RunSpan(run.name, attributes, idleTimeoutMs, earlier)).get(run)!;
}

export function followRun(event: llm.RunEvent, run: llm.RunInfo): void {
  if (event.type === "nested") followRun(event.event, event.run);
  else if (event.type === "approval_required") runSpans.get(run)?.awaitDecision();
  else if (event.type === "run_end") runSpans.get(run)?.end(outcomeOf(event), event.error);
}

function outcomeOf({ status, error }: llm.RunEnd): Outcome {
  if (status === "aborted") return error ? "failed" : "abandoned";
  return status === "done" ? "answered" : status;
}

/** The `invoke_agent` span of a run. */
class RunSpan {
  isOpen = true;
  #isAwaitingDecision = false;
  readonly #own: OpenSpan;
  readonly #steps = new Set<Span>();
  readonly #watch = new Watch(() => this.#abandon());
  #lastActive: number | undefined;
  #inputTokens = 0;
  #outputTokens = 0;

  constructor(
    name: string | undefined,
    attributes: Attributes,
    private readonly idleTimeoutMs: number,
    previous?: RunSpan,
  ) {
    const earlier = previous && previous.#own;
    const { context, session = earlier?.session } = currentScope();
    this.#own = startSpan(
      name ? `invoke_agent ${name}` : "invoke_agent",
      {
        attributes: {
          "gen_ai.operation.name": "invoke_agent",
          ...(name && { "gen_ai.agent.name": name }),
          ...attributes,
        },
        links: earlier && [{ context: earlier.span.spanContext() }],
      },
      { context, session },
    );
  }

  /** Starts a span under the run, whichever span is active where the loop is written. */
  startStep(name: string, options: SpanOptions): OpenSpan {
    const { context, session = this.#own.session } = currentScope();
    const parent = { context: trace.setSpan(context, this.#own.span), session };
    const step = startSpan(name, options, parent);
    this.#steps.add(step.span);
    this.#isAwaitingDecision = false;
    this.#watch.busy();
    return step;
  }

  stepEnded(span: Span): void {
    this.#steps.delete(span);
    this.#lastActive = performance.now();
    if (this.isOpen && this.#steps.size === 0) this.#watch.idleFor(this.idleTimeoutMs);
  }

  awaitDecision(): void {
    this.#isAwaitingDecision = true;
  }

  /** Takes note of a reply. */
  add(attributes: Attributes, usage: llm.Usage | null): void {
    this.#inputTokens += usage?.inputTokens ?? 0;
    this.#outputTokens += usage?.outputTokens ?? 0;
    if (this.isOpen) this.#own.span.setAttributes(attributes);
  }

  end(outcome: Outcome, thrown?: unknown, time?: number): void {
    if (!this.isOpen) return;
    const { span } = this.#own;
    this.isOpen = false;
    this.#watch.release();
    const describe = (): void => {
      // Not gen_ai.usage.*, which a backend would add to that of the requests.
      span.setAttributes({
        "toolscope.run.outcome": outcome,
        "toolscope.run.input_tokens": this.#inputTokens,
        "toolscope.run.output_tokens": this.#outputTokens,
      });
      if (outcome === "failed") markFailed(span, thrown);
    };
    endSpan(span, describe, time);
  }

  #abandon(): void {
    for (const step of this.#steps) endSpan(step);
    const outcome = this.#isAwaitingDecision ? "paused" : "abandoned";
    this.end(outcome, undefined, this.#steps.size === 0 ? this.#lastActive : undefined);
  }
}
