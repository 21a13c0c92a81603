import { moduleUrl } from "../contestants.js";
import { type Bench, interleave } from "../measure.js";
import { builtApp } from "../paths.js";
import { startGuarded } from "../processes.js";
import { figuresOf, type Results, summarize } from "../results.js";

export async function startup({ origin, contestants, quick }: Bench): Promise<Results> {
  const apps = [
    { id: "empty", args: [builtApp("runner/empty")] },
    ...contestants.map((contestant) => ({
      id: contestant.id,
      args: [builtApp("runner/first-reply"), moduleUrl(contestant, "loop")],
    })),
  ];
  const time = async ({ id, args }: (typeof apps)[number]): Promise<number> => {
    const startedAt = performance.now();
    await startGuarded(id, origin, args).succeeded();
    return performance.now() - startedAt;
  };

  // The first round only fills the disk cache.
  await interleave(apps, 1, time);
  const { empty, ...times } = await interleave(apps, quick ? 3 : 7, time);
  const baseline = summarize(empty!).median;
  return { startup: figuresOf(times, (own) => summarize(own.map((ms) => ms - baseline))) };
}
