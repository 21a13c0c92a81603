import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "@jest/globals";

function expectSoakToPass(args: string[], line: string): void {
  const main = join(__dirname, "main.ts");
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    ["--import", "tsx", main, ...args],
    {
      encoding: "utf8",
      timeout: 55_000,
    },
  );
  expect({ status, stdout, stderr }).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(line),
  });
}

test("a few hundred faulted loops pass the soak's checks", () => {
  expectSoakToPass(["--part", "loops", "--loops", "500"], "500 of 500");
});

test("arguments past their size limit are refused under a small heap", () => {
  expectSoakToPass(["--part", "limits", "--only", "Arguments over"], "ok   Arguments over");
});
