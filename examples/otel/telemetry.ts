import { metrics } from "@opentelemetry/api";
import { OTLPMetricExporter } from "@opentelemetry/exporter-metrics-otlp-http";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { MeterProvider, PeriodicExportingMetricReader } from "@opentelemetry/sdk-metrics";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { instrumentLlm, spanProcessor } from "@toolscope/otel";

/** Exports to `OTEL_EXPORTER_OTLP_ENDPOINT`. Returns a function that sends what is left. */
export function startTelemetry(): () => Promise<unknown> {
  const tracerProvider = new NodeTracerProvider({
    spanProcessors: [spanProcessor, new BatchSpanProcessor(new OTLPTraceExporter())],
  });
  const meterProvider = new MeterProvider({
    readers: [new PeriodicExportingMetricReader({ exporter: new OTLPMetricExporter() })],
  });
  tracerProvider.register();
  metrics.setGlobalMeterProvider(meterProvider);
  instrumentLlm();
  return () => Promise.all([tracerProvider.shutdown(), meterProvider.shutdown()]);
}
