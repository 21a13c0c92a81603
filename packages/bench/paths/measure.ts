// Times one input of one path, in a process of its own. Arguments: the path's number, the input's and the ports.
import { CASES } from "./cases.js";
import type { Ports } from "./loop.js";

const WARM_UP_MS = 1_500;
const BATCH_MS = 200;
const BATCHES = 7;

const [path, input, ports] = process.argv.slice(2).map((each): unknown => JSON.parse(each)) as [
  number,
  1 | 2,
  Ports,
];
const work = await CASES[path]![input][1](ports);

/** CPU milliseconds for one run. */
async function batch(durationMs: number): Promise<number> {
  const [before, end] = [process.cpuUsage(), performance.now() + durationMs];
  let runs = 0;
  do await work();
  while ((runs++, performance.now() < end));
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000 / runs;
}

await work();
await batch(WARM_UP_MS);
const samples = [];
while (samples.length < BATCHES) samples.push(await batch(BATCH_MS));
console.log(JSON.stringify(samples));
process.exit();
