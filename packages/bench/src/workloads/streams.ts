import type { Job } from "../../apps/runner/protocol.js";
import { AI_SDK, type Contestant } from "../contestants.js";
import {
  type Bench,
  interleave,
  type Plan,
  sampleOnce,
  sampleWarm,
  startWorker,
} from "../measure.js";
import { cpuFigures, type Figures, type Results } from "../results.js";

const PLAN: Plan = {
  warmUp: { maxRuns: 10, maxCpuMs: 1500 },
  batch: { maxRuns: 20, maxCpuMs: 150 },
  samples: 7,
};

const CPU_CAP_MS = 10_000;
// A target is set against the AI SDK, so it gets the time to finish.
const AI_SDK_CPU_CAP_MS = 60_000;
/** Whoever needs more than this for 20 KB gets a single run at 200 KB. */
const SLOW_MS = 100;

export async function text(bench: Bench): Promise<Results> {
  return { text: cpuFigures(await sampleWarm(bench, { kind: "text" }, PLAN)) };
}

function listingJob(kilobytes: number, cpuCapMs = CPU_CAP_MS): Job {
  return { kind: "partials", kilobytes, cpuCapMs };
}

export async function partials(bench: Bench): Promise<Results> {
  const repeated = async (contestants: Contestant[], kilobytes: number): Promise<Figures> =>
    cpuFigures(
      await sampleWarm({ ...bench, contestants }, listingJob(kilobytes), { ...PLAN, samples: 5 }),
    );

  const able = bench.contestants.filter(({ givesPartials }) => givesPartials);
  const partials20 = await repeated(able, 20);
  const slow = able.filter(({ id, isPeer }) => isPeer && partials20[id]!.median > SLOW_MS);
  const fast = able.filter((contestant) => !slow.includes(contestant));
  const singleRuns = await interleave(slow, 1, (contestant) => {
    const cap = contestant.id === AI_SDK && !bench.quick ? AI_SDK_CPU_CAP_MS : CPU_CAP_MS;
    return sampleOnce(startWorker(bench, contestant, listingJob(200, cap)), { maxRuns: 1 });
  });
  return {
    partials20,
    partials200: { ...(await repeated(fast, 200)), ...cpuFigures(singleRuns) },
    partials2000: await repeated(
      able.filter(({ isPeer }) => !isPeer),
      2000,
    ),
  };
}
