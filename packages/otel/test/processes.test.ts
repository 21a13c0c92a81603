import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { describe, expect, test } from "@jest/globals";
import { Project, ROOT, tsconfig } from "../../../test/support/project";

const PACKAGES = ["@toolscope/otel", "@opentelemetry"];

test("the example sends its spans and metrics to an OTLP receiver", async () => {
  const received: Record<string, any> = {};
  const receiver = createServer((request, reply) => {
    void json(request).then((body) => {
      received[request.url!] = body;
      reply.end("{}");
    });
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`,
  };
  const printed = await new Project({})
    .output("tsx", [join(ROOT, "examples/otel/main.ts")], env)
    .finally(() => receiver.close());
  expect(printed).toContain("There are 12 in stock.");

  const spans = received["/v1/traces"].resourceSpans[0].scopeSpans[0].spans as any[];
  const nameOf = (id: string) => spans.find(({ spanId }) => spanId === id)?.name;
  expect(spans.map(({ name, parentSpanId }) => [name, nameOf(parentSpanId)])).toEqual([
    ["chat model-1", "invoke_agent assistant"],
    ["query", "execute_tool stock"],
    ["execute_tool stock", "invoke_agent assistant"],
    ["chat model-1", "invoke_agent assistant"],
    ["invoke_agent assistant", "Shop.answer"],
    ["Shop.answer", undefined],
  ]);
  for (const { attributes } of spans)
    expect(attributes).toContainEqual({ key: "session.id", value: { stringValue: "visit-1" } });
  const { metrics } = received["/v1/metrics"].resourceMetrics[0].scopeMetrics[0];
  const tokens = metrics.find(({ name }: any) => name === "gen_ai.client.token.usage");
  expect(tokens.histogram.dataPoints.map(({ sum }: any) => sum)).toEqual([130, 22]);
  expect(JSON.stringify(received)).not.toMatch(/mug/i);
});

describe("a process", () => {
  const run = (processors: string, ending: string) =>
    new Project(
      {
        "main.mjs": `
          import * as api from "@opentelemetry/api";
          import { BatchSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
          import { instrumentLlm, spanProcessor, trace } from "@toolscope/otel";
          import { scriptedModel } from "toolscope/testing";
          const batch = new BatchSpanProcessor({ exporter: {
            export(spans, done) {
              for (const { attributes } of spans) console.log(attributes["toolscope.run.outcome"] ?? "step");
              done({ code: 0 });
            },
            async shutdown() {},
          } });
          const provider = new TracerProvider({ spanProcessors: [${processors}] });
          api.trace.setGlobalTracerProvider(provider);
          instrumentLlm({ idleTimeoutMs: 3_600_000 });
          await scriptedModel([{ toolCalls: [{ name: "look" }] }]).call("Go.");
          ${ending}`,
      },
      PACKAGES,
    ).run("node", ["main.mjs"]);

  test.each([
    ["batch", 'process.once("beforeExit", () => provider.shutdown());'],
    ["spanProcessor, batch", "await provider.shutdown(); process.exit();"],
  ])("exits, and exports its abandoned run (%s)", async (processors, ending) => {
    expect(await run(processors, ending)).toMatchObject({ code: 0, stdout: "step\nabandoned\n" });
  });

  test("still hears of a traced rejection that nobody handles", async () => {
    expect(
      await run("batch", 'trace(async () => { throw new Error("Unheard."); })();'),
    ).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Unheard."),
    });
  });
});

describe.each([
  ["legacy", { experimentalDecorators: true }],
  ["standard", {}],
])("@trace under %s decorators", (_mode, options) => {
  const project = new Project(
    {
      "src/main.mts": readFileSync(join(__dirname, "fixtures/decorators.mts"), "utf8"),
      "tsconfig.json": tsconfig(options),
    },
    PACKAGES,
  );
  const calls = ["above", "below", "belowAsync", "underRetry", "overRetry"];
  const expected = [
    "sync 2: Service.sync",
    "tools 4 6: Service.double < execute_tool double, Service.triple < execute_tool triple",
    ...calls.map(
      (name) =>
        `${name}: 0 sent, Hello., Response, StreamResponse, ${name.startsWith("below") ? 0 : 2} of 2 runs under Service.${name}, 3 spans`,
    ),
    "underRetry retried: Fine.",
    "overRetry retried: Fine.",
    "",
  ].join("\n");

  test("compiles and runs with tsc", async () => {
    await project.output("tsc");
    await project.output("toolscope", ["build"]);
    expect(await project.output("node", ["dist/main.mjs"])).toBe(expected);
  });

  test("runs with tsx", async () => {
    expect(await project.output("tsx", ["src/main.mts"])).toBe(expected);
  });
});
