// Runs one fixture project under each toolchain. An argument picks cases by part of their name.
import { deepStrictEqual, ok, strictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, runMain } from "./run";
import { Fixture, type Report } from "./toolchains/fixture";
import { type Case, MATRIX } from "./toolchains/matrix";
import { prepareSandbox } from "./toolchains/sandbox";

const EXPECTED = JSON.parse(
  readFileSync(join(ROOT, "test/toolchains/expected.json"), "utf8"),
) as Report;
const WORKERS = 2;

async function check(sandbox: string, [name, flavour, steps]: Case): Promise<void> {
  const fixture = new Fixture(sandbox, name, flavour);
  await steps(fixture);
  // With standard decorators the fixture has no class-validator: one tool and two calls fewer.
  const isStandard = flavour.decorators === "standard";
  ok(fixture.reports.length > 0);
  for (const { tools, results, answers, position, isMapped } of fixture.reports) {
    // As text, so that the order of keys counts too.
    strictEqual(
      JSON.stringify(tools, null, 1),
      JSON.stringify(EXPECTED.tools.slice(0, isStandard ? -1 : undefined), null, 1),
    );
    deepStrictEqual(results, EXPECTED.results.slice(0, isStandard ? -2 : undefined));
    deepStrictEqual(answers, EXPECTED.answers);
    if (isMapped) strictEqual(position, EXPECTED.position);
  }
}

runMain(async () => {
  const queue = MATRIX.filter(([name]) => name.includes(process.argv[2] ?? ""));
  const total = queue.length;
  ok(total > 0, "No case has that in its name.");
  const sandbox = await prepareSandbox();
  let failed = 0;

  async function work(): Promise<void> {
    for (let next = queue.shift(); next; next = queue.shift()) {
      const fault = await check(sandbox, next).catch((error: Error) => error.message);
      console.log(fault === undefined ? `ok    ${next[0]}` : `FAIL  ${next[0]}\n${fault}`);
      if (fault !== undefined) failed++;
    }
  }
  await Promise.all(Array.from({ length: WORKERS }, work));
  console.log(`${total - failed} passed, ${failed} failed`);
  if (failed > 0) process.exitCode = 1;
});
