// Runs the tool-loop suite against real services. It spends tokens.
import { ok } from "node:assert";
import { spawnSync } from "node:child_process";
import { ROOT, runMain } from "./run";

runMain(async () => {
  const models = process.argv.slice(2);
  ok(
    models.length > 0,
    "Name the models, and set their keys: npm run test:live -- openai/gpt-5-mini anthropic/claude-haiku-4-5",
  );
  const jest = [require.resolve("jest/bin/jest"), "tool-loop.test", "--testTimeout=180000"];
  const env = { ...process.env, LIVE_MODELS: models.join() };
  process.exitCode =
    spawnSync(process.execPath, jest, { cwd: ROOT, env, stdio: "inherit" }).status ?? 1;
});
