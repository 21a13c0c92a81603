import { spawn } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { blocksOf } from "../../../test/support/doc-blocks";
import { environmentFor, obligingModel } from "../../../test/support/obliging-model";
import { Project, ROOT } from "../../../test/support/project";
import { useVendors } from "../../../test/support/vendors";
import { createDatabase, query, until } from "./support";

const server = useVendors();

test.each(blocksOf("docs/dbos.md"))("the docs' block %# runs", async (code) => {
  server.script(obligingModel);
  const project = new Project(
    {
      "package.json": { type: "module" },
      "tsconfig.json": { compilerOptions: { target: "es2022" } },
      "main.ts": code,
    },
    ["@toolscope/dbos", "@dbos-inc"],
  );
  const env = { ...environmentFor(server.origin), DATABASE_URL: await createDatabase("docs") };
  expect(await project.output("tsx", ["main.ts"], env)).toContain("An answer.\n");
  expect(server.last.results).toEqual(["Sent: text"]);
});

test("the example's worker pays a large refund once a separate process has approved it", async () => {
  server.script(({ results }) =>
    results[0] ? { text: results[0] } : { calls: [["refund", { amount: 250 }]] },
  );
  const env = { ...environmentFor(server.origin), DATABASE_URL: await createDatabase("example") };
  const worker = spawn(process.execPath, ["--import", "tsx", "examples/dbos/worker.ts"], {
    cwd: ROOT,
    env: { ...process.env, ...env },
  });
  try {
    let printed = "";
    worker.stdout.on("data", (data) => (printed += data));
    await until(() => printed.includes("Waiting for work."));
    const ask = (input: string) =>
      new Project({}).output("tsx", [join(ROOT, "examples/dbos/ask.ts")], env, input);
    expect(await ask("No receipt.\n")).toMatch(/"amount":250.*denied: No receipt\./s);
    expect(await ask("y\n")).toContain("Refunded 250 euros.");
    expect(await query(env.DATABASE_URL, "select amount from refunds")).toEqual([
      { amount: "250" },
    ]);
  } finally {
    worker.kill("SIGKILL");
  }
});
