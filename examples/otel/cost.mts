// Times a scripted tool loop: npm run example -- examples/otel/cost.mts off|on|content [rounds]
import { metrics } from "@opentelemetry/api";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { instrumentLlm, spanProcessor } from "@toolscope/otel";
import { llm } from "toolscope";

const [mode = "on", rounds = "3"] = process.argv.slice(2);
const maxToolRounds = Number(rounds);

class UnreadMetrics extends MetricReader {
  protected async onForceFlush(): Promise<void> {}
  protected async onShutdown(): Promise<void> {}
}

if (mode !== "off") {
  new NodeTracerProvider({ spanProcessors: [spanProcessor] }).register();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [new UnreadMetrics()] }));
  instrumentLlm({ recordContent: mode === "content" });
}

// Not scriptedModel, which keeps every request.
const usage = {
  inputTokens: 50,
  outputTokens: 10,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  reasoningTokens: 0,
  totalTokens: 60,
};
llm.registerProvider({
  id: "script",
  async send({ messages: { length } }, emit): Promise<void> {
    if (length <= maxToolRounds * 2) {
      await emit({ type: "tool_call_start_chunk", id: `call_${length}`, name: "look" });
      await emit({ type: "tool_call_chunk", delta: '{"page":1}' });
      await emit({ type: "tool_call_end_chunk" });
    }
    await emit({ type: "usage_chunk", usage: { ...usage } });
  },
});
const look = llm.tool({
  name: "look",
  description: "Reads a page.",
  parameters: { type: "object", properties: { page: { type: "number" } } },
  run: () => "text ".repeat(40),
});

async function timeLoop(): Promise<number> {
  const start = performance.now();
  const response = await new llm.Model("script/model").call("Go.", {
    tools: [look],
    maxToolRounds,
  });
  await response.runTools();
  return performance.now() - start;
}

const times: number[] = [];
for (let done = 0; done < 30_000; done += maxToolRounds) times.push(await timeLoop());
const warm = times.slice(times.length / 2).sort((a, b) => a - b);
console.log(`${mode}, ${rounds} rounds: ${warm[warm.length >> 1]!.toFixed(3)} ms a loop`);
