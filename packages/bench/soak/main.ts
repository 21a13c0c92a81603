import { parseArgs } from "node:util";
import type { Check } from "./check.js";
import { checkLimits } from "./limits/checks.js";
import { checkLoops } from "./loops/checks.js";
import { withServer } from "./processes.js";

const USAGE =
  "npm run soak -- [--part loops|limits] [--loops 100000] [--seed 1] [--only <part of a limit's name>]";

const { values } = parseArgs({
  options: {
    part: { type: "string" },
    loops: { type: "string", default: "100000" },
    seed: { type: "string", default: "1" },
    only: { type: "string", default: "" },
  },
});
const [loops, seed] = [Number(values.loops), Number(values.seed)];
const parts = ["loops", "limits"].filter((part) => part === (values.part ?? part));
if (parts.length === 0 || !Number.isInteger(loops) || loops < 1 || !Number.isInteger(seed)) {
  console.error(`Usage: ${USAGE}`);
  process.exit(2);
}

let failures = 0;
function print({ name, passed, measured }: Check): void {
  if (!passed) failures++;
  console.log(`${passed ? "ok  " : "FAIL"} ${name}: ${measured}`);
}

console.log(`Node ${process.version}, seed ${seed}`);
await withServer(seed, async (addresses) => {
  if (parts.includes("loops")) (await checkLoops({ ...addresses, loops, seed })).forEach(print);
  if (parts.includes("limits"))
    for await (const check of checkLimits(addresses.origin, values.only)) print(check);
});
console.log(failures === 0 ? "Passed." : `${failures} failed.`);
process.exitCode = failures === 0 ? 0 : 1;
