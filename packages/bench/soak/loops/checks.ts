import { type Check, MIB } from "../check.js";
import { runClient } from "../processes.js";
import { FAULT_SHARE, FAULTS } from "../server/faults.js";
import { listed, total } from "../tally.js";
import type { LoopsInput, LoopsReport } from "./client.js";

const CONCURRENCY = 100;
const MAX_BATCHES = 10;
const MIN_BATCH_LOOPS = 2000;
const WARM_UP_BATCHES = 2;
const MIN_READS = 3000;
const MAX_HEAP_GROWTH = MIB;

export async function checkLoops(
  run: Omit<LoopsInput, "concurrency" | "batches">,
): Promise<Check[]> {
  const batches = Math.min(MAX_BATCHES, Math.ceil(run.loops / MIN_BATCH_LOOPS));
  const { report, exitMs, problem } = await runClient<LoopsReport>(
    "loops/client.ts",
    { ...run, concurrency: CONCURRENCY, batches } satisfies LoopsInput,
    40_000 + run.loops * 15,
  );
  const exit: Check = {
    name: "Exits by itself",
    passed: !problem,
    measured: problem ?? `${exitMs.toFixed(0)} ms after its work`,
  };
  if (!report) return [exit];
  return [
    ...workChecks(report, run.loops),
    abortCheck(report),
    ...leakChecks(report),
    ...heapChecks(report.heap),
    exit,
  ];
}

function workChecks({ ledger, server, seconds }: LoopsReport, loops: number): Check[] {
  const share = total(server.faults) / server.requests;
  // Four standard deviations, so that a short run is not failed by chance.
  const tolerance = 4 * Math.sqrt((FAULT_SHARE * (1 - FAULT_SHARE)) / server.requests);
  return [
    {
      name: "Every loop ends in its answer",
      passed: ledger.loops === loops,
      measured: `${ledger.loops} of ${loops} in ${seconds.toFixed(0)} s; failures: ${listed(ledger.failed)}`,
    },
    {
      name: "A tenth of the requests is faulted",
      passed: Math.abs(share - FAULT_SHARE) <= tolerance,
      measured: `${(share * 100).toFixed(2)}% of ${server.requests}`,
    },
    {
      name: "Every kind of fault occurs",
      passed:
        Object.keys(FAULTS).every((fault) => fault in server.faults) && ledger.interruptedTools > 0,
      measured: `${listed(server.faults)}; aborts while a tool ran ${ledger.interruptedTools}`,
    },
    {
      name: "No tool runs twice",
      passed: ledger.ranTwice === 0 && total(ledger.takenUpAfter) > 0,
      measured: `${ledger.ranTwice} of ${ledger.toolRuns} runs; loops taken up again after ${listed(ledger.takenUpAfter)}`,
    },
    {
      name: "No tool runs on bad arguments",
      passed: ledger.ranOnBadArguments === 0 && ledger.badProposals > 0,
      measured: `${ledger.ranOnBadArguments} of ${ledger.badProposals} bad calls ran`,
    },
    {
      name: "No valid call is lost",
      passed: ledger.neverRan === 0,
      measured: `${ledger.neverRan} in loops that were not aborted`,
    },
    {
      name: "No unhandled rejection or listener warning",
      passed: total(ledger.unhandled) === 0,
      measured: listed(ledger.unhandled),
    },
  ];
}

/** A position that few replies reach may be missed by chance. */
function abortCheck({ ledger: { chunksRead, abortedAt } }: LoopsReport): Check {
  const positions = Object.keys(chunksRead);
  const missed = positions.filter((position) => !abortedAt[position]);
  return {
    name: "A reader aborts at every delta",
    passed: total(abortedAt) > 0 && missed.every((position) => chunksRead[position]! < MIN_READS),
    measured: `${total(abortedAt)} aborts, at ${positions.length - missed.length} of ${positions.length} positions`,
  };
}

function leakChecks({ server, resources }: LoopsReport): Check[] {
  const { opened, open, inMidReply } = server.connections;
  return [
    {
      name: "No leaked socket",
      // A pool may keep about one idle connection for each loop that ran at once.
      passed: inMidReply === 0 && open <= CONCURRENCY * 1.5,
      measured: `of ${opened} connections, ${inMidReply} left in a reply and ${open - inMidReply} idle, for ${CONCURRENCY} loops at once`,
    },
    {
      name: "No timer or handle left active",
      passed: resources.length === 0,
      measured: `${resources.length} ${[...new Set(resources)].join(", ")}`.trim(),
    },
  ];
}

/** A short run is all warm-up, and gets no verdict. */
function heapChecks(heap: number[]): Check[] {
  if (heap.length < MAX_BATCHES) return [];
  const early = Math.min(...heap.slice(WARM_UP_BATCHES, WARM_UP_BATCHES + 2));
  const growth = Math.min(...heap.slice(-2)) - early;
  const samples = heap.map((bytes) => (bytes / MIB).toFixed(1)).join(" ");
  return [
    {
      name: "Flat heap",
      passed: growth <= MAX_HEAP_GROWTH,
      measured: `${(growth / MIB).toFixed(2)} MiB from early to late; after each tenth: ${samples} MiB`,
    },
  ];
}
