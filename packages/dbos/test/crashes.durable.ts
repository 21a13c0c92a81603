import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DBOSClient } from "@dbos-inc/dbos-sdk";
import { afterAll, expect, test } from "@jest/globals";
import { approve, pendingApprovals } from "@toolscope/dbos";
import * as fc from "fast-check";
import { Project, tsconfig } from "../../../test/support/project";
import { type Exchange, type Turn, useVendors } from "../../../test/support/vendors";
import { createDatabase, query, sleep } from "./support";

const RUNS = 200;
const ROUNDS = 3;
// DBOS gives a run up after 100 recoveries.
const MAX_KILLS = 80;
const server = useVendors();
const workers: ChildProcess[] = [];
afterAll(() => workers.forEach((worker) => worker.kill("SIGKILL")));

/** Reads and writes in each round, and in the end repeats every result that it was sent. */
function model({ body: { messages } }: Exchange): Turn {
  const round = messages.filter(({ role }: any) => role === "assistant").length;
  const results = messages
    .filter(({ role }: any) => role === "tool")
    .map(({ content }: any) => content);
  if (round < ROUNDS)
    return {
      calls: [
        ["lookUp", { item: `a${round}` }],
        ["book", { entry: `b${round}` }],
        ["lookUp", { item: `c${round}` }],
        ["book", { entry: `d${round}` }],
      ],
    };
  return round === ROUNDS && JSON.stringify(messages[0]).includes("pay")
    ? { calls: [["payOut", {}]] }
    : { text: results.join("|") };
}

test(`${RUNS} runs over 3 workers that are killed at random`, async () => {
  server.script(model);
  const url = await createDatabase("trial");
  await query(
    url,
    `create table executions (run text, step int, kind text, worker text, was_recorded boolean);
     create table entries (idempotency_key text primary key, run text, entry text);
     create table payouts (run text)`,
  );
  const project = new Project(
    {
      "tsconfig.json": tsconfig(),
      "src/worker.ts": readFileSync(join(__dirname, "fixtures/worker.ts"), "utf8"),
    },
    ["@toolscope/dbos", "@dbos-inc", "pg", "@types/pg"],
  );
  await project.output("tsc");
  await project.output("toolscope", ["build"]);
  async function launch(index: number) {
    const worker = (workers[index] = spawn(
      process.execPath,
      ["--no-deprecation", project.path("dist/worker.js")],
      {
        env: {
          ...process.env,
          DATABASE_URL: url,
          MODEL_URL: server.origin,
          WORKER: `worker-${index}`,
        },
        stdio: ["ignore", "pipe", "inherit"],
      },
    ));
    await once(worker.stdout, "data");
  }
  for (const index of [0, 1, 2]) await launch(index);

  const client = await DBOSClient.create({ systemDatabaseUrl: url });
  const ids = Array.from({ length: RUNS }, (_, index) => `run-${index}`);
  const paying = ids.filter((_, index) => index % 10 === 0);
  for (const workflowID of ids)
    await client.enqueue(
      { workflowName: "work", queueName: "runs", workflowID },
      paying.includes(workflowID) ? "pay" : "book",
    );

  let isOver = false;
  let kills = 0;
  async function kill() {
    for (const [index, pause] of await fc.sample(fc.tuple(fc.nat(2), fc.nat(600)), {
      seed: 7,
      numRuns: MAX_KILLS,
      unbiased: true,
    })) {
      await sleep(pause);
      if (isOver) return;
      workers[index]!.kill("SIGKILL");
      await once(workers[index]!, "exit");
      kills++;
      await launch(index);
    }
  }
  async function watch() {
    for (; !isOver; await sleep(300)) {
      const open = await client.listWorkflows({ status: ["PENDING", "ENQUEUED"] });
      const waiting = open.filter((each) => paying.includes(each.workflowID));
      await Promise.all(
        waiting.map(async ({ workflowID }) => {
          // A decision that is already on its way may be taken between these two.
          for (const { id } of await pendingApprovals(workflowID, client))
            await approve(workflowID, id, client).catch(() => undefined);
        }),
      );
      isOver = open.length === 0;
    }
  }
  await Promise.all([kill(), watch()]);
  const answers = await Promise.all(
    ids.map((id) => client.retrieveWorkflow<string>(id).getResult()),
  ).finally(() => client.destroy());

  const rounds = Array.from(
    { length: ROUNDS },
    (_, n) => `a${n} found|b${n} booked|c${n} found|d${n} booked`,
  ).join("|");
  const payouts = (await query(url, "select run from payouts")).map(({ run }) => run);
  const ending = (id: string) =>
    !paying.includes(id)
      ? ""
      : payouts.includes(id)
        ? "\\|(paid|.*outcome is unknown.*)"
        : "\\|.*outcome is unknown.*";
  expect(answers).toEqual(
    ids.map((id) => expect.stringMatching(`^${rounds.replaceAll("|", "\\|")}${ending(id)}$`)),
  );
  expect(payouts).toEqual([...new Set(payouts)]);

  const one = async (text: string) => Number(Object.values((await query(url, text))[0])[0]);
  const repeats = (kind: string) =>
    one(`select count(*) - count(distinct (run, step)) from executions where kind like '${kind}'`);
  expect(await one("select count(*) from executions where was_recorded")).toBe(0);
  expect(await one("select count(*) from entries")).toBe(RUNS * ROUNDS * 2);
  expect(await one("select count(distinct (run, entry)) from entries")).toBe(RUNS * ROUNDS * 2);
  expect(await one("select count(distinct worker) from executions")).toBe(3);
  // Otherwise the trial would have shown nothing.
  expect(await repeats("book")).toBeGreaterThan(0);
  console.info(
    `${kills} kills cut ${await repeats("%")} steps short, ${await repeats("book")} of them writes. ${payouts.length} of ${paying.length} confirmed writes ran.`,
  );
}, 600_000);
