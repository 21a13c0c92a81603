import { parseArgs } from "node:util";
import { type Contestant, CONTESTANTS } from "./contestants.js";
import { WORKLOADS } from "./workloads/index.js";

export interface Options {
  workloads: string[];
  contestants: Contestant[];
  quick: boolean;
  profile: boolean;
  write: boolean;
}

function choose(kind: string, known: string[], asked: string[] = []): string[] {
  const unknown = asked.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new Error(`There is no ${kind} "${unknown}". Choose from ${known.join(", ")}.`);
  }
  return asked.length > 0 ? asked : known;
}

export function parseOptions(args: string[]): Options {
  const flag = { type: "boolean", default: false } as const;
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { only: { type: "string" }, quick: flag, profile: flag, write: flag },
  });
  const { only, ...flags } = values;
  if (flags.write && args.length > 1)
    throw new Error("--write needs a full run, so give it alone.");
  const ids = choose(
    "contestant",
    CONTESTANTS.map(({ id }) => id),
    only?.split(","),
  );
  return {
    ...flags,
    workloads: choose("workload", Object.keys(WORKLOADS), positionals),
    contestants: CONTESTANTS.filter(({ id }) => ids.includes(id)),
  };
}
