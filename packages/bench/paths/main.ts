// Times the paths that the comparison with peers leaves out. An argument picks them by part of their name.
import { execFile, fork } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { CASES } from "./cases.js";

const here = import.meta.dirname;
const server = fork(`${here}/server.ts`);
const [ports] = (await once(server, "message")) as [object];

async function measure(path: number, input: 1 | 2): Promise<string> {
  const args = [
    ...process.execArgv,
    `${here}/measure.ts`,
    ...[path, input, ports].map((each) => JSON.stringify(each)),
  ];
  const { stdout } = await promisify(execFile)(process.execPath, args, {
    env: { ...process.env, TSX_TSCONFIG_PATH: `${here}/tsconfig.json` },
  });
  const samples = (JSON.parse(stdout) as number[])
    .sort((a, b) => a - b)
    .map((ms) => Number(ms.toPrecision(2)));
  return `${samples[samples.length >> 1]} (${samples[0]}–${samples.at(-1)})`;
}

console.log("| Path | Small | CPU ms | Large | CPU ms |\n| --- | --- | --- | --- | --- |");
for (const [path, [name, [small], [large]]] of CASES.entries()) {
  if (name.includes(process.argv[2] ?? ""))
    console.log(
      `| ${name} | ${small} | ${await measure(path, 1)} | ${large} | ${await measure(path, 2)} |`,
    );
}
server.disconnect();
