// Serves recorded provider replies on loopback, and checks what Toolscope makes of each.
import { deepStrictEqual, ok, rejects, throws } from "node:assert";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join, resolve } from "node:path";
import * as fc from "fast-check";
import { llm } from "toolscope";
import { runMain } from "./run";

interface Exchange {
  readonly stream: boolean;
  readonly response: { status: number; contentType: string; body: string };
  readonly refusalText?: string;
  readonly expect:
    | { errorStatus: number }
    | { streamError: string }
    | {
        text: string;
        toolCalls: { id: string | null; name: string; args: unknown }[];
        stop: string;
      };
}

interface Recording {
  readonly protocol?: string;
  readonly tags?: readonly string[];
  readonly exchanges?: readonly Exchange[];
}

const PROVIDERS: Partial<Record<string, llm.ProviderId>> = {
  "openai-chat": "openai:completions",
  "openai-responses": "openai:responses",
  anthropic: "anthropic",
  google: "google",
};
const SPLITS_PER_STREAM = 10;
const ANSWER_TOOL = "__mirascope_formatted_output_tool__";

async function check({ stream, expect, refusalText = "" }: Exchange): Promise<void> {
  const model = new llm.Model("recorded/model", {
    thinking: { level: "default", includeThoughts: true },
  });
  const pending = stream
    ? model.stream("Replay.").then(async (opened) => (await opened.finish(), opened))
    : model.call("Replay.");
  if ("errorStatus" in expect) return rejects(pending, { statusCode: expect.errorStatus });
  if ("streamError" in expect) return rejects(pending, { code: expect.streamError });

  const response = await pending;
  const toolCalls = response.toolCalls.map(({ id, name, args }, index) => ({
    // Where the provider gave no id, Toolscope makes one.
    id: expect.toolCalls[index]?.id === null ? null : id,
    name,
    args: JSON.parse(args) as unknown,
  }));
  const stop = response.finishReason ?? (toolCalls.length > 0 ? "tool_calls" : "end");
  // A refusal's wording is part of a response's text.
  deepStrictEqual(
    { text: response.text(""), toolCalls, stop },
    { ...expect, text: expect.text + refusalText },
  );
  deepStrictEqual((await llm.restore(response.save())).messages.at(-1)?.content, response.content);
}

/** Reads a reply to a request that had a format, and checks the answer and its last partial. */
async function checkAnswer({ stream, expect }: Exchange): Promise<void> {
  if (!("text" in expect)) return;
  const given = expect.toolCalls.find(({ name }) => name === ANSWER_TOOL);
  const format = llm.format(
    { type: "object", additionalProperties: true },
    { mode: given ? "tool" : "json" },
  );
  const response = await new llm.Model("recorded/model")[stream ? "stream" : "call"]("Replay.", {
    format,
  });
  let partial: unknown;
  if (response instanceof llm.StreamResponse) for await (partial of response.structuredStream());
  else partial = response.parse({ partial: true });

  if (!given && expect.stop !== "end") return throws(() => response.parse(), llm.ParseError);
  const answer: unknown = given?.args ?? JSON.parse(/\{.*\}/s.exec(expect.text)![0]);
  deepStrictEqual([response.parse(), partial], [answer, answer]);
}

/** Cuts each reply at seeded offsets. The network would join the pieces again. */
function splitting(seed: number): llm.ProviderOptions["fetch"] {
  return async (url, init) => {
    const reply = await fetch(url, init);
    const bytes = new Uint8Array(await reply.arrayBuffer());
    const sizes = await fc.sample(fc.integer({ min: 1, max: seed === 0 ? 1 : 4 * seed ** 2 }), {
      seed,
      numRuns: 97,
    });
    let [offset, count] = [0, 0];
    const pull = (controller: ReadableStreamDefaultController<Uint8Array>): void =>
      offset >= bytes.length
        ? controller.close()
        : controller.enqueue(bytes.subarray(offset, (offset += sizes[count++ % sizes.length]!)));
    return new Response(new ReadableStream({ pull }), reply);
  };
}

runMain(async () => {
  const folder = process.argv[2];
  ok(folder, "Name the folder of recordings: npm run test:recorded -- <folder>");
  const root = resolve(process.env.INIT_CWD ?? ".", folder);
  const files = readdirSync(root, { recursive: true, encoding: "utf8" }).filter((file) =>
    file.endsWith(".json"),
  );

  let current: Exchange["response"];
  const server = createServer((request, reply) => {
    request.resume();
    reply.writeHead(current.status, { "content-type": current.contentType }).end(current.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const settings = {
    scope: "recorded/",
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    maxRetries: 0,
  };

  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const file of files.sort()) {
    const {
      protocol = "",
      tags = [],
      exchanges = [],
    } = JSON.parse(readFileSync(join(root, file), "utf8")) as Recording;
    const provider = PROVIDERS[protocol];
    const hasFormat = tags.some((tag) => tag.startsWith("structured-"));
    for (const [index, exchange] of exchanges.entries()) {
      // An opt-in feature of Vertex AI, which the Gemini API never sends.
      if (tags.includes("vertex-partial-args")) {
        counts.skipped++;
        continue;
      }
      current = exchange.response;
      const splits = Array.from({ length: exchange.stream ? SPLITS_PER_STREAM : 0 }, (_, seed) =>
        splitting(seed),
      );
      try {
        ok(provider, `The protocol "${protocol}" is unknown.`);
        for (const fetch of [undefined, ...splits]) {
          llm.registerProvider(provider, { ...settings, fetch });
          await check(exchange);
          if (hasFormat) await checkAnswer(exchange);
        }
        counts.passed++;
      } catch (error) {
        counts.failed++;
        console.error(`${file}, exchange ${index + 1}: ${String(error)}`);
      }
    }
  }
  server.close();
  console.log(`${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped`);
  ok(counts.passed + counts.failed > 0, `${root} holds no recordings.`);
  if (counts.failed > 0) process.exitCode = 1;
});
