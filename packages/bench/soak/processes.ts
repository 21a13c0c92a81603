import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const CLIENT_FLAGS = ["--expose-gc", "--max-old-space-size=256"];
const EXIT_DEADLINE_MS = 10_000;

export interface Addresses {
  origin: string;
  controlPort: number;
}

export interface ClientRun<Report> {
  report: Report | undefined;
  /** From its report to its exit. */
  exitMs: number;
  /** Why it did not end cleanly by itself. */
  problem: string | undefined;
}

function start(file: string, input: unknown, flags: string[] = []): ChildProcessWithoutNullStreams {
  const path = fileURLToPath(new URL(file, import.meta.url));
  const loader = ["--import", import.meta.resolve("tsx")];
  return spawn(process.execPath, [...flags, ...loader, path, JSON.stringify(input)]);
}

/** What the parent gave this process. */
export function readInput<Input>(): Input {
  return JSON.parse(process.argv[2]!) as Input;
}

export function sendReport(report: object): void {
  console.log(JSON.stringify(report));
}

export async function withServer<Result>(
  seed: number,
  use: (addresses: Addresses) => Promise<Result>,
): Promise<Result> {
  const server = start("server/main.ts", seed);
  server.stderr.pipe(process.stderr);
  try {
    for await (const line of createInterface(server.stdout))
      return await use(JSON.parse(line) as Addresses);
    throw new Error("The mock server did not start.");
  } finally {
    server.kill();
  }
}

/** A client prints one report, and then has to exit with no help. */
export async function runClient<Report>(
  file: string,
  input: unknown,
  workDeadlineMs: number,
): Promise<ClientRun<Report>> {
  const client = start(file, input, CLIENT_FLAGS);
  let report: Report | undefined;
  let reportedAt = Number.NaN;
  let problem: string | undefined;
  const killAfter = (ms: number, reason: string): NodeJS.Timeout =>
    setTimeout(() => {
      problem = `${reason} within ${ms / 1000} s`;
      client.kill("SIGKILL");
    }, ms);

  let deadline = killAfter(workDeadlineMs, "did not finish");
  createInterface(client.stdout).once("line", (line) => {
    report = JSON.parse(line) as Report;
    reportedAt = performance.now();
    clearTimeout(deadline);
    deadline = killAfter(EXIT_DEADLINE_MS, "did not exit by itself");
  });
  const [stderr] = await Promise.all([text(client.stderr), once(client, "close")]);
  clearTimeout(deadline);

  if (client.exitCode !== 0 || !report) {
    const reason = /^(FATAL ERROR|\w*Error\b).*/m.exec(stderr)?.[0] ?? stderr;
    problem ??= `ended with ${client.signalCode ?? client.exitCode}: ${reason.slice(0, 400)}`;
  }
  return { report, exitMs: performance.now() - reportedAt, problem };
}
