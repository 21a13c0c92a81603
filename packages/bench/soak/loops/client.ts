import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { setImmediate, setTimeout } from "node:timers/promises";
import { llm } from "toolscope";
import { type Addresses, readInput, sendReport } from "../processes.js";
import { pick, seeded } from "../random.js";
import type { ControlMessage, ServerReport } from "../server/main.js";
import { count } from "../tally.js";
import { registerModels, STALL_TIMEOUT_MS } from "./models.js";
import { Ledger, Order } from "./order.js";
import { answerFor, planOf } from "./plan.js";
import { fillSharedWrites } from "./shared-writes.js";
import { firstReply, STYLES } from "./styles.js";

export interface LoopsInput extends Addresses {
  loops: number;
  seed: number;
  concurrency: number;
  batches: number;
}

export interface LoopsReport {
  ledger: Ledger;
  server: ServerReport;
  seconds: number;
  /** The bytes in use after each batch. */
  heap: number[];
  /** What would keep the process alive once the work is done. */
  resources: string[];
}

const { origin, controlPort, loops, seed, concurrency, batches } = readInput<LoopsInput>();
const models = registerModels(origin);
const ledger = new Ledger();
const running = new Map<number, Order>();
const brief = (error: unknown): string => String(error).slice(0, 60);
process.on("unhandledRejection", (reason) => count(ledger.unhandled, brief(reason)));
// A pile of listeners on one signal or socket shows only as this.
process.on("warning", (warning) => {
  if (warning.name === "MaxListenersExceededWarning") count(ledger.unhandled, warning.name);
});

// The server says when to abort, so that each abort lands in the middle of a reply.
const control = connect(controlPort, "127.0.0.1");
// With the server gone, the remaining loops would only retry for a long time.
control.on("end", () => assert(control.writableEnded, "The mock server has stopped."));
const serverReport = new Promise<ServerReport>((resolve) => {
  createInterface(control).on("line", (line) => {
    const message = JSON.parse(line) as ControlMessage;
    if (typeof message === "number") running.get(message)?.abort();
    else resolve(message);
  });
});

async function runLoop(id: number): Promise<void> {
  const random = seeded(seed, "loop", id);
  const order = new Order(id, planOf(seed, id), ledger, random);
  const [finish, isStreamed] = [pick(random, STYLES), random() < 0.5];
  running.set(id, order);
  try {
    const last = await llm.withModel(pick(random, models), async () =>
      finish(order, await firstReply(order, isStreamed)),
    );
    if (last.text() !== answerFor(id)) throw new Error("The loop ended on the wrong answer.");
    order.recordEnd();
  } catch (error) {
    count(ledger.failed, brief(error));
  }
  running.delete(id);
}

async function bytesInUse(): Promise<number> {
  // The second collection takes what finalizers let go after the first.
  gc!();
  await setImmediate();
  gc!();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

await once(control, "connect");
await fillSharedWrites();
const startedAt = performance.now();
const heap: number[] = [];
let next = 0;
for (let batch = 1; batch <= batches; batch++) {
  const work = async (): Promise<void> => {
    while (next < (loops * batch) / batches) await runLoop(next++);
  };
  await Promise.all(Array.from({ length: concurrency }, work));
  heap.push(await bytesInUse());
}
const seconds = (performance.now() - startedAt) / 1000;

// Long enough for sockets to close, and too short for a leaked stall timer to run out.
await setTimeout(STALL_TIMEOUT_MS / 5);
control.unref();
await setImmediate();
// The pipes are this process's own output.
const resources = process.getActiveResourcesInfo().filter((kind) => kind !== "PipeWrap");
await setTimeout(STALL_TIMEOUT_MS);
control.ref().end("report");
sendReport({ ledger, server: await serverReport, seconds, heap, resources } satisfies LoopsReport);
