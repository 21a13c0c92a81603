import { execSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { APPS, BENCH, PEERS } from "./paths.js";

function run(cwd: string, command: string): void {
  // Standard output is kept for the figures.
  execSync(command, { cwd, stdio: ["ignore", process.stderr.fd, process.stderr.fd] });
}

function changedAt(file: string): number {
  return statSync(join(PEERS, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** Builds Toolscope's app as a user would, and with it the bare loop, the runner and the server. */
export function buildApps(): void {
  run(BENCH, `npx --no -- tsc -p "${APPS}"`);
  run(BENCH, `npx --no -- toolscope build -p "${join(APPS, "tsconfig.json")}"`);
}

export function buildPeers(): void {
  if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
    run(PEERS, "npm ci --ignore-scripts");
  }
  run(BENCH, `npx --no -- tsc -p "${PEERS}"`);
}
