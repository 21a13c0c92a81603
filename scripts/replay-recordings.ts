// Serves recorded provider replies on loopback, and checks what Toolscope makes of each.
import { deepStrictEqual, ok, rejects } from "node:assert";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join, resolve } from "node:path";
import { llm } from "toolscope";
import { runMain } from "./run";

interface Exchange {
  readonly stream: boolean;
  readonly response: { status: number; contentType: string; body: string };
  readonly refusalText?: string;
  readonly expect:
    | { errorStatus: number }
    | {
        text: string;
        toolCalls: { id: string | null; name: string; args: unknown }[];
        stop: string;
      };
}

interface Recording {
  readonly protocol?: string;
  readonly exchanges?: readonly Exchange[];
}

async function check({ expect, refusalText = "" }: Exchange): Promise<void> {
  const pending = new llm.Model("recorded/model").call("Replay.");
  if ("errorStatus" in expect) {
    return rejects(
      pending,
      (error) => error instanceof llm.APIError && error.statusCode === expect.errorStatus,
    );
  }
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
}

async function main(folder: string | undefined): Promise<void> {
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
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  llm.registerProvider("openai:completions", { scope: "recorded/", baseUrl });

  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const file of files.sort()) {
    const { protocol, exchanges = [] } = JSON.parse(
      readFileSync(join(root, file), "utf8"),
    ) as Recording;
    for (const [index, exchange] of exchanges.entries()) {
      if (protocol !== "openai-chat" || exchange.stream) {
        counts.skipped++;
        continue;
      }
      current = exchange.response;
      try {
        await check(exchange);
        counts.passed++;
      } catch (error) {
        counts.failed++;
        console.error(`${file}, exchange ${index + 1}: ${String(error)}`);
      }
    }
  }
  server.close();
  console.log("Streams and protocols other than Chat Completions are skipped.");
  console.log(`${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped`);
  ok(counts.passed + counts.failed > 0, `${root} holds no openai-chat recordings.`);
  if (counts.failed > 0) process.exitCode = 1;
}

runMain(() => main(process.argv[2]));
