import type { Bench } from "../measure.js";
import type { Results } from "../results.js";
import { bundle } from "./bundle.js";
import { concurrent, injected, long, loop } from "./loops.js";
import { startup } from "./startup.js";
import { partials, text } from "./streams.js";

export const WORKLOADS: Record<string, (bench: Bench) => Promise<Results>> = {
  loop,
  injected,
  long,
  text,
  partials,
  startup,
  concurrent,
  bundle,
};
