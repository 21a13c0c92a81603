import { afterEach, beforeEach } from "@jest/globals";
import { context, metrics, propagation, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import {
  InMemorySpanExporter,
  TracerProvider,
  type ReadableSpan,
  SimpleSpanProcessor,
  type SpanProcessor,
} from "@opentelemetry/sdk-trace";
import { configure, instrumentLlm, spanProcessor, uninstrumentLlm } from "@toolscope/otel";
import { llm } from "toolscope";
import { scriptedModel } from "toolscope/testing";

class Reader extends MetricReader {
  protected async onForceFlush() {}
  protected async onShutdown() {}
}

/** The real SDK, exporting to memory. */
export class Sdk {
  readonly #exporter = new InMemorySpanExporter();
  readonly #reader = new Reader();
  readonly meterProvider = new MeterProvider({ readers: [this.#reader] });
  readonly tracerProvider: TracerProvider;

  constructor(...last: SpanProcessor[]) {
    this.tracerProvider = new TracerProvider({
      spanProcessors: [
        spanProcessor,
        new SimpleSpanProcessor({ exporter: this.#exporter }),
        ...last,
      ],
    });
  }

  register() {
    context.setGlobalContextManager(new AsyncLocalStorageContextManager());
    trace.setGlobalTracerProvider(this.tracerProvider);
    metrics.setGlobalMeterProvider(this.meterProvider);
    return this;
  }

  get spans() {
    return this.#exporter.getFinishedSpans();
  }

  all(prefix: string) {
    return this.spans.filter(({ name }) => name.startsWith(prefix));
  }

  one(prefix: string) {
    const found = this.all(prefix);
    if (found.length !== 1) throw new Error(`${found.length} spans are named ${prefix}.`);
    return found[0]!;
  }

  get outcomes() {
    return this.all("invoke_agent").map(({ attributes }) => attributes["toolscope.run.outcome"]);
  }

  /** Everything that the spans say. */
  get text() {
    return JSON.stringify(
      this.spans.map(({ name, attributes, events, status }) => [name, attributes, events, status]),
    );
  }

  /** Such as `invoke_agent(chat, chat)`, siblings in the order in which they ended. */
  get tree() {
    const under = (parent?: ReadableSpan): string =>
      this.spans
        .filter((span) => span.parentSpanContext?.spanId === parent?.spanContext().spanId)
        .map(
          (span) =>
            span.name.replace(/^chat .*/, "chat") + `(${under(span)})`.replace(/^\(\)$/, ""),
        )
        .join(", ");
    return under();
  }

  async metric(name: string): Promise<any> {
    const { scopeMetrics } = (await this.#reader.collect()).resourceMetrics;
    return scopeMetrics
      .flatMap((each) => each.metrics)
      .find((each) => each.descriptor.name === name);
  }
}

export function reset() {
  uninstrumentLlm();
  configure();
  for (const api of [trace, metrics, context, propagation]) api.disable();
}

/** Registers a new SDK and instruments before each test. */
export function useSdk(assign: (sdk: Sdk) => void) {
  beforeEach(() => {
    assign(new Sdk().register());
    instrumentLlm();
  });
  afterEach(reset);
}

export const toolOf = (name: string, run: (args: any) => unknown = () => "ok", options = {}) =>
  llm.tool({
    name,
    description: "A tool.",
    parameters: { type: "object", properties: { text: { type: "string" } } },
    run,
    ...options,
  });

export const USAGE = { inputTokens: 10, outputTokens: 3 };

/** Calls the first tool on offer, and answers once it has an output. */
export const obliging = (args = {}) =>
  scriptedModel(({ toolOutputs, toolNames: [name] }) =>
    name && toolOutputs.length === 0
      ? { toolCalls: [{ name, args }], usage: USAGE }
      : { text: "Done.", usage: USAGE },
  );

export const pause = (ms = 1) => new Promise((resolve) => setTimeout(resolve, ms));
