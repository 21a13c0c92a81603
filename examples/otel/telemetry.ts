import { context, metrics, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { OTLPMetricExporter } from "@opentelemetry/exporter-metrics-otlp-http";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { MeterProvider, PeriodicExportingMetricReader } from "@opentelemetry/sdk-metrics";
import { BatchSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import { instrumentLlm, spanProcessor } from "@toolscope/otel";

/** Exports to `OTEL_EXPORTER_OTLP_ENDPOINT`. Returns a function that sends what is left. */
export function startTelemetry(): () => Promise<unknown> {
  const tracerProvider = new TracerProvider({
    spanProcessors: [spanProcessor, new BatchSpanProcessor({ exporter: new OTLPTraceExporter() })],
  });
  const meterProvider = new MeterProvider({
    readers: [new PeriodicExportingMetricReader({ exporter: new OTLPMetricExporter() })],
  });
  context.setGlobalContextManager(new AsyncLocalStorageContextManager());
  trace.setGlobalTracerProvider(tracerProvider);
  metrics.setGlobalMeterProvider(meterProvider);
  instrumentLlm();
  return () => Promise.all([tracerProvider.shutdown(), meterProvider.shutdown()]);
}
