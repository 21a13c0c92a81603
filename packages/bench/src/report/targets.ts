import { AI_SDK, type Contestant, CONTESTANTS, OURS } from "../contestants.js";
import type { Figure, Metric, Results } from "../results.js";

interface Target {
  workload: string;
  metric: Metric;
  /** A peer's id. Without one, the best peer of the run. */
  against?: string;
  /** The peer's cost over ours must be at least this. */
  factor: number;
}

export interface Comparison extends Target {
  ours: Figure;
  rival: Contestant;
  theirs: Figure;
  ratio: number;
}

const TARGETS: Target[] = [
  { workload: "3 rounds, 10 tools, 3 parallel calls (CPU ms)", metric: "loop", factor: 2.5 },
  { workload: "200 rounds, 50 tools, 2 KB results (CPU ms)", metric: "long", factor: 3 },
  { workload: "20,000 text deltas (CPU ms)", metric: "text", factor: 1.25 },
  { workload: "20,000 text deltas (CPU ms)", metric: "text", against: AI_SDK, factor: 8 },
  {
    workload: "Partial objects of 200 KB (CPU ms)",
    metric: "partials200",
    against: AI_SDK,
    factor: 100,
  },
  { workload: "Start, 10 tools, first reply (wall ms)", metric: "startup", factor: 2 },
  { workload: "1,000 concurrent loops (CPU ms each)", metric: "concurrentCpu", factor: 2 },
  { workload: "1,000 concurrent loops (peak MiB)", metric: "concurrentMemory", factor: 1 / 0.6 },
  { workload: "Minified, gzipped bundle (KB)", metric: "bundle", factor: 2 },
];

/** What ten times as much streamed JSON may cost, at most */
export const MAX_GROWTH = 20;

export const GROWTH_STEPS: { workload: string; from: Metric; to: Metric }[] = [
  { workload: "Partial objects, 200 KB over 20 KB", from: "partials20", to: "partials200" },
  { workload: "Partial objects, 2 MB over 200 KB", from: "partials200", to: "partials2000" },
];

/** The targets whose two sides were both measured */
export function compare(results: Results): Comparison[] {
  return TARGETS.flatMap((target) => {
    const figures = results[target.metric] ?? {};
    const [rival] = CONTESTANTS.filter(
      ({ id, isPeer }) => isPeer && id in figures && id === (target.against ?? id),
    ).sort((a, b) => figures[a.id]!.median - figures[b.id]!.median);
    const ours = figures[OURS];
    if (!ours || !rival) return [];
    const theirs = figures[rival.id]!;
    return [{ ...target, ours, rival, theirs, ratio: theirs.median / ours.median }];
  });
}
