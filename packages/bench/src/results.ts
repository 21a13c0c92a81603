import type { Sample } from "../apps/runner/protocol.js";
import type { Samples } from "./measure.js";

/** Every measured quantity, with its column heading. Less is better in all of them. */
export const METRICS = {
  loop: "3 rounds, CPU ms",
  injected: "3 rounds, injected `fetch`, CPU ms",
  long: "200 rounds, CPU ms",
  text: "20,000 deltas, CPU ms",
  partials20: "20 KB, CPU ms",
  partials200: "200 KB, CPU ms",
  partials2000: "2 MB, CPU ms",
  concurrentCpu: "1,000 at once, CPU ms a loop",
  concurrentMemory: "1,000 at once, peak MiB",
  startup: "Start-up, wall ms",
  bundle: "Bundle, KB",
};

export type Metric = keyof typeof METRICS;

export interface Figure extends Pick<Sample, "partials" | "stoppedAt"> {
  median: number;
  min: number;
  max: number;
  count: number;
}

/** Figures by contestant */
export type Figures = Record<string, Figure>;

export type Results = Partial<Record<Metric, Figures>>;

export function summarize(values: number[]): Figure {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const median = (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
  return { median, min: sorted[0]!, max: sorted.at(-1)!, count: sorted.length };
}

export function figuresOf<T>(samples: Samples<T>, toFigure: (own: T[]) => Figure): Figures {
  return Object.fromEntries(Object.entries(samples).map(([id, own]) => [id, toFigure(own)]));
}

export function cpuFigures(samples: Samples): Figures {
  return figuresOf(samples, (own) => {
    const { partials, stoppedAt } = own.at(-1)!;
    return { ...summarize(own.map(({ cpuMs }) => cpuMs)), partials, stoppedAt };
  });
}
