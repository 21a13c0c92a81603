import { session } from "@toolscope/otel";
import { llm } from "toolscope";
import { scriptedModel } from "toolscope/testing";
import { Shop } from "./shop";
import { startTelemetry } from "./telemetry";

// Stands in for a model, so that the example needs no key.
const model = scriptedModel([
  {
    toolCalls: [{ name: "stock", args: { item: "mug" } }],
    usage: { inputTokens: 50, outputTokens: 14 },
  },
  ({ toolOutputs: [stock] }) => ({
    text: `There are ${stock?.modelText} in stock.`,
    usage: { inputTokens: 80, outputTokens: 8 },
  }),
]);

async function main(): Promise<void> {
  const endpoint = process.env.OTEL_EXPORTER_OTLP_ENDPOINT;
  if (!endpoint)
    throw new Error("Set OTEL_EXPORTER_OTLP_ENDPOINT to the address of an OTLP/HTTP collector.");
  const stopTelemetry = startTelemetry();
  try {
    const ask = (): Promise<string> => new Shop().answer("Do you have mugs?");
    console.log(await session({ id: "visit-1" }, () => llm.withModel(model, ask)));
  } finally {
    await stopTelemetry();
  }
  console.log(`Sent a trace and its metrics to ${endpoint}.`);
}

main().catch((error: unknown) => {
  console.error(String(error));
  process.exitCode = 1;
});
