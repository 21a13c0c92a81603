import { type MeterProvider, metrics, trace, type TracerProvider } from "@opentelemetry/api";
import { checkOptions, withMethod } from "./options";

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
