import { type Attributes, type Span, type SpanOptions, trace } from "@opentelemetry/api";
import type { llm } from "toolscope";
import { currentScope } from "./scope";
import { endSpan, markFailed, type OpenSpan, startSpan } from "./spans";
import { Watch } from "./watch";

type Outcome = "answered" | "failed" | "paused" | "abandoned";

/** The `invoke_agent` span of a conversation's requests and tool runs, until the model answers. */
export class Run {
  /** Where the conversation went on after this run had been ended. */
  successor: Run | undefined;
  isOpen = true;
  readonly #own: OpenSpan;
  readonly #steps = new Set<Span>();
  readonly #watch = new Watch(() => this.#abandon());
  #lastActive: number | undefined;
  #inputTokens = 0;
  #outputTokens = 0;

  constructor(
    readonly origin: llm.Origin,
    attributes: Attributes,
    private readonly idleTimeoutMs: number,
    previous?: Run,
  ) {
    const { name } = origin;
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
    this.#watch.busy();
    return step;
  }

  stepEnded(span: Span): void {
    this.#steps.delete(span);
    this.#lastActive = performance.now();
    if (this.isOpen && this.#steps.size === 0) this.#watch.idleFor(this.idleTimeoutMs);
  }

  /** Takes note of a reply. */
  add(attributes: Attributes, usage: llm.Usage | null): void {
    this.#inputTokens += usage?.inputTokens ?? 0;
    this.#outputTokens += usage?.outputTokens ?? 0;
    if (this.isOpen) this.#own.span.setAttributes(attributes);
  }

  end(outcome: Outcome, thrown?: unknown, time?: number): void {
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
    this.end("abandoned", undefined, this.#steps.size === 0 ? this.#lastActive : undefined);
  }
}
