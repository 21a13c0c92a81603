import { type MeterProvider, metrics, trace, type TracerProvider } from "@opentelemetry/api";
import { checkOptions, type OptionRule } from "toolscope/integration";

/** Where telemetry goes. What is left out goes to the provider that is registered globally. */
export interface ConfigureOptions {
  /** Receives the spans. */
  tracerProvider?: TracerProvider | undefined;
  /** Receives the metrics. */
  meterProvider?: MeterProvider | undefined;
}

export const LIBRARY = "@toolscope/otel";

let chosen: ConfigureOptions = {};

/** Chooses the providers, in place of any earlier choice. An SDK that is registered globally needs no call. */
export function configure(options: ConfigureOptions = {}): void {
  checkOptions("configure()", options, {
    tracerProvider: withMethod("getTracer"),
    meterProvider: withMethod("getMeter"),
  });
  chosen = { ...options };
}

// Looked up on each use, so that the SDK may be registered at any time.

export function tracerProvider(): TracerProvider {
  return chosen.tracerProvider ?? trace.getTracerProvider();
}

export function meterProvider(): MeterProvider {
  return chosen.meterProvider ?? metrics.getMeterProvider();
}

function withMethod(name: string): OptionRule {
  return [
    `an object with a ${name}() method`,
    (value) => typeof (Object(value) as Record<string, unknown>)[name] === "function",
  ];
}
