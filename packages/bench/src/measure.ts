import type { Batch, Job, Sample } from "../apps/runner/protocol.js";
import { type Contestant, moduleUrl, OURS } from "./contestants.js";
import { builtApp, OUTPUT } from "./paths.js";
import { type Child, startGuarded } from "./processes.js";

export interface Bench {
  origin: string;
  contestants: Contestant[];
  quick: boolean;
  profile: boolean;
}

export interface Plan {
  warmUp: Batch;
  batch: Batch;
  samples: number;
}

/** Samples by contestant */
export type Samples<T = Sample> = Record<string, T[]>;

/** Asks everyone in turn, starting one further along each round. */
export async function interleave<Entrant extends { id: string }, T>(
  entrants: Entrant[],
  rounds: number,
  take: (entrant: Entrant) => Promise<T>,
): Promise<Samples<T>> {
  const samples: Samples<T> = Object.fromEntries(entrants.map(({ id }) => [id, []]));
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < entrants.length; turn++) {
      const entrant = entrants[(round + turn) % entrants.length]!;
      samples[entrant.id]!.push(await take(entrant));
    }
  }
  return samples;
}

export function startWorker(
  { origin, profile }: Bench,
  contestant: Contestant,
  job: Job,
  url = moduleUrl(contestant, job.kind === "loop" ? "loop" : "stream"),
): Child {
  const flags = profile && contestant.id === OURS ? ["--cpu-prof", `--cpu-prof-dir=${OUTPUT}`] : [];
  const args = [...flags, builtApp("runner/worker"), url, JSON.stringify(job)];
  return startGuarded(contestant.label, origin, args);
}

/** Gives a process the batches in order, ends it, and gives the last sample. */
export async function sampleOnce(worker: Child, ...batches: Batch[]): Promise<Sample> {
  try {
    const samples = [];
    for (const batch of batches) samples.push(await worker.ask<Sample>(batch));
    return samples.at(-1)!;
  } finally {
    await worker.stop();
  }
}

/** Measures a job in one long-lived, warmed process for each contestant. */
export async function sampleWarm(bench: Bench, job: Job, plan: Plan): Promise<Samples> {
  const workers: { id: string; child: Child }[] = [];
  try {
    for (const contestant of bench.contestants) {
      const child = startWorker(bench, contestant, job);
      workers.push({ id: contestant.id, child });
      await child.ask(plan.warmUp);
    }
    const rounds = bench.quick ? Math.min(3, plan.samples) : plan.samples;
    return await interleave(workers, rounds, ({ child }) => child.ask<Sample>(plan.batch));
  } finally {
    await Promise.all(workers.map(({ child }) => child.stop()));
  }
}
