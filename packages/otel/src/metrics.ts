import { type Attributes, type Histogram, type MeterProvider, ValueType } from "@opentelemetry/api";
import type { llm } from "toolscope";
import { LIBRARY, meterProvider } from "./configure";

interface Instruments {
  readonly tokens: Histogram;
  readonly duration: Histogram;
}

const instruments = new WeakMap<MeterProvider, Instruments>();

export function recordRequest(
  attributes: Attributes,
  durationMs: number,
  usage: llm.Usage | null,
): void {
  const provider = meterProvider();
  if (!instruments.has(provider)) instruments.set(provider, createInstruments(provider));
  const { tokens, duration } = instruments.get(provider)!;
  duration.record(durationMs / 1000, attributes);
  if (!usage) return;
  tokens.record(usage.inputTokens, { ...attributes, "gen_ai.token.type": "input" });
  tokens.record(usage.outputTokens, { ...attributes, "gen_ai.token.type": "output" });
}

function createInstruments(provider: MeterProvider): Instruments {
  const meter = provider.getMeter(LIBRARY);
  return {
    tokens: meter.createHistogram("gen_ai.client.token.usage", {
      description: "Number of input and output tokens used.",
      unit: "{token}",
      valueType: ValueType.INT,
      advice: { explicitBucketBoundaries: buckets(1, 4) },
    }),
    duration: meter.createHistogram("gen_ai.client.operation.duration", {
      description: "GenAI operation duration.",
      unit: "s",
      advice: { explicitBucketBoundaries: buckets(0.01, 2) },
    }),
  };
}

/** The conventions advise 14 boundaries, each a fixed multiple of the last. */
function buckets(first: number, factor: number): number[] {
  return Array.from({ length: 14 }, (_, position) => first * factor ** position);
}
