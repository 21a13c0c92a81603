import { spawnSync, type SpawnSyncReturns } from "node:child_process";
import { join } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";

function run(script: string, ...args: string[]): SpawnSyncReturns<string> {
  const command = ["--import", "tsx", join(__dirname, script), ...args];
  return spawnSync(process.execPath, command, { encoding: "utf8" });
}

let quickRun: SpawnSyncReturns<string>;

// This also builds the apps that the faulty runs use.
beforeAll(() => {
  quickRun = run("../src/main.ts", "loop", "--only", "toolscope,bare", "--quick");
});

test("measures Toolscope and the bare loop without the peers", () => {
  expect(quickRun).toMatchObject({ status: 0 });
  expect(quickRun.stdout).toMatch(/\| Toolscope +\| [\d.]+ \(/);
  expect(quickRun.stdout).toMatch(/\| Bare node:http +\| [\d.]+ \(/);
});

test.each([
  ["answer", "Wrong answer"],
  ["result", "The request lacks"],
  ["tools", "The request lacks Finds flights"],
  ["skipped", "0 tools ran, not 9"],
  ["address", "Refused a connection"],
])("a contestant with the fault %j fails the run", (fault, message) => {
  const { status, stderr } = run("fixtures/faulty-run.ts", fault);
  expect(stderr).toContain(message);
  expect(status).toBe(1);
});

test.each([
  [["lop"], 'There is no workload "lop"'],
  [["--write", "--quick"], "--write needs a full run"],
])("refuses the arguments %j", (args, message) => {
  const { status, stderr } = run("../src/main.ts", ...args);
  expect(stderr).toContain(message);
  expect(status).toBe(1);
});
