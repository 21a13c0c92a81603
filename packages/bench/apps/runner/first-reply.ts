// A whole app: it loads a contestant, defines ten tools, gets one reply and ends.
import type { LoopModule } from "../scenario/contract.js";
import { checkedLoop } from "./checked-loop.js";

const run = await checkedLoop((await import(process.argv[2]!)) as LoopModule, "direct");
await run();
process.exit();
