import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { postgresStore } from "@toolscope/chat";
import { storeContract } from "@toolscope/chat/testing";
import { buildSync } from "esbuild";
import { Pool } from "pg";
import { Project } from "../../../test/support/project";
import { createDatabase, query, sleep } from "../../dbos/test/support";

const CHATS = 200;
const ORDERS_PER_CHAT = 2;
const CHATS_AT_ONCE = 25;

let pool: Pool;
beforeAll(async () => {
  pool = new Pool({ connectionString: await createDatabase("chat_store"), max: 12 });
});
afterAll(() => pool.end());

test("processes that start together create the tables once", async () => {
  const reads = Array.from({ length: 12 }, () => postgresStore(pool).read("c1", 0));
  expect(await Promise.all(reads)).toEqual(Array(12).fill(undefined));
});

test.each(storeContract)("a pool $name", async ({ run }) => {
  await expect(run(postgresStore(pool))).resolves.toBeUndefined();
});

test("chats survive servers that are killed at random, with each approval posted three times", async () => {
  const DATABASE_URL = await createDatabase("chat_crashes");
  await query(DATABASE_URL, "CREATE TABLE payments (item text)");
  const outfile = new Project({}).path("server.cjs");
  const entryPoints = [join(__dirname, "fixtures/server.ts")];
  const external = ["pg-native", "@toolscope/compiler", "toolscope/compiler"];
  buildSync({ entryPoints, outfile, external, bundle: true, platform: "node", logLevel: "error" });

  const servers: { child: ChildProcess; api: string }[] = [];
  async function startServer(slot: number) {
    const child = spawn(process.execPath, [outfile], {
      env: { ...process.env, DATABASE_URL },
      stdio: ["ignore", "pipe", "inherit"],
    });
    const [port] = await once(child.stdout!, "data");
    servers[slot] = { child, api: `http://127.0.0.1:${String(port).trim()}/api/chat` };
  }
  await Promise.all([0, 1, 2].map(startServer));
  const anySlot = () => Math.floor(Math.random() * 3);

  let kills = 0;
  let isKilling = true;
  const killing = (async () => {
    for (await sleep(500); isKilling; await sleep(200 + Math.random() * 600), kills++) {
      const slot = anySlot();
      servers[slot]!.child.kill("SIGKILL");
      await startServer(slot);
    }
  })();

  const statuses = new Set<number>();
  /** Gives the status, or 0 if the server died before it sent one. */
  async function post(id: string, message: object, slot = anySlot()) {
    const init = {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ id, message }),
    };
    const response = await fetch(servers[slot]!.api, init).catch(() => undefined);
    await response?.text().catch(() => undefined);
    statuses.add(response?.status ?? 0);
    return response?.status ?? 0;
  }
  const say = (id: string, text: string) =>
    post(id, { id: crypto.randomUUID(), role: "user", parts: [{ type: "text", text }] });
  async function idle(id: string): Promise<any> {
    for (; ; await sleep(100)) {
      const chat: any = await fetch(`${servers[anySlot()]!.api}/${id}`)
        .then((response) => (response.status === 404 ? { messages: [] } : response.json()))
        .catch(() => undefined);
      if (chat && chat.status !== "running") return chat;
    }
  }

  const acknowledged = new Map<string, string[]>();
  let approvals = 0;
  async function converse(id: string) {
    const said: string[] = [];
    acknowledged.set(id, said);
    for (let count = 0; said.length < ORDERS_PER_CHAT; count++) {
      const order = `order ${id} ${count}`;
      if ((await say(id, order)) === 200) said.push(order);
      for (let chat = await idle(id); chat.status === "paused"; chat = await idle(id)) {
        const part = chat.messages
          .at(-1)
          .parts.find(({ state }: any) => state === "approval-requested");
        const parts = [
          { ...part, state: "approval-responded", approval: { ...part.approval, approved: true } },
        ];
        const results = await Promise.all(
          [0, 1, 2].map((slot) => post(id, { role: "assistant", parts }, slot)),
        );
        expect(results.filter((status) => status === 200).length).toBeLessThanOrEqual(1);
        approvals++;
      }
    }
  }
  const ids = Array.from({ length: CHATS }, (_, number) => `chat-${number}`);
  const forEachChat = (act: (id: string) => Promise<void>) => {
    const left = ids.values();
    return Promise.all(
      Array.from({ length: CHATS_AT_ONCE }, async () => {
        for (const id of left) await act(id);
      }),
    );
  };

  const outcomes = { paid: 0, unknown: 0, "not started": 0 };
  try {
    await forEachChat(converse).finally(() => ((isKilling = false), killing));
    const payments = (await query(DATABASE_URL, "SELECT item FROM payments")).map(
      ({ item }) => item,
    );
    expect(new Set(payments).size).toBe(payments.length);

    await forEachChat(async (id) => {
      expect(await say(id, "Thank you.")).toBe(200);
      const { status, messages } = await idle(id);
      const parts = messages.flatMap((message: any) => message.parts);
      expect([status, parts.at(-1).text]).toEqual(["done", "Anything else?"]);
      const texts = parts.map(({ text }: any) => text);
      expect(texts.filter((text: string) => acknowledged.get(id)!.includes(text))).toEqual(
        acknowledged.get(id),
      );
      for (const { input, output, errorText } of parts.filter(
        ({ type }: any) => type === "tool-refund",
      )) {
        const outcome: keyof typeof outcomes = output ?? /unknown|not started/.exec(errorText)![0];
        outcomes[outcome]++;
        const allowed = { paid: [true], unknown: [true, false], "not started": [false] }[outcome];
        expect(allowed).toContain(payments.includes(input.order));
      }
    });
  } finally {
    for (const { child } of servers) child.kill("SIGKILL");
  }
  process.stderr.write(`Chat crash trial: ${JSON.stringify({ kills, approvals, ...outcomes })}\n`);
  expect([...statuses].toSorted((a, b) => a - b)).toEqual([0, 200, 409]);
  // The kills have to have hit what matters.
  expect(outcomes.unknown).toBeGreaterThan(0);
  expect(outcomes.paid).toBeGreaterThan(CHATS / 2);
}, 600_000);
