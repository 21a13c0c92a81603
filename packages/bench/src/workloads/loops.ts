import type { Job } from "../../apps/runner/protocol.js";
import {
  type Bench,
  interleave,
  type Plan,
  sampleOnce,
  sampleWarm,
  startWorker,
} from "../measure.js";
import { cpuFigures, figuresOf, type Results, summarize } from "../results.js";

function shortPlan({ quick }: Bench): Plan {
  return {
    warmUp: { maxRuns: 1500, maxCpuMs: quick ? 1500 : 7000 },
    batch: { maxRuns: 5000, maxCpuMs: 250 },
    samples: 7,
  };
}

export async function loop(bench: Bench): Promise<Results> {
  const job: Job = { kind: "loop", conversation: "short" };
  return { loop: cpuFigures(await sampleWarm(bench, job, shortPlan(bench))) };
}

export async function injected(bench: Bench): Promise<Results> {
  const job: Job = { kind: "loop", conversation: "short", injectFetch: true };
  return { injected: cpuFigures(await sampleWarm(bench, job, shortPlan(bench))) };
}

export async function long(bench: Bench): Promise<Results> {
  const plan: Plan = { warmUp: { maxRuns: 3, maxCpuMs: 2000 }, batch: { maxRuns: 1 }, samples: 5 };
  return {
    long: cpuFigures(await sampleWarm(bench, { kind: "loop", conversation: "long" }, plan)),
  };
}

/** Each burst has a fresh process, since peak memory never goes down. */
export async function concurrent(bench: Bench): Promise<Results> {
  const samples = await interleave(bench.contestants, bench.quick ? 1 : 3, (contestant) => {
    const worker = startWorker(bench, contestant, { kind: "loop", conversation: "delayed" });
    return sampleOnce(worker, { maxRuns: 1, atOnce: 20 }, { maxRuns: 1, atOnce: 1000 });
  });
  return {
    concurrentCpu: cpuFigures(samples),
    concurrentMemory: figuresOf(samples, (own) => summarize(own.map(({ peakMiB }) => peakMiB))),
  };
}
