// Installs and builds whatever is missing. It runs before anything is installed, so it is JavaScript.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function run(command) {
  try {
    execSync(command, { stdio: "pipe", env: { ...process.env, NX_DAEMON: "false" } });
  } catch (error) {
    console.error(`${command} failed:\n${error.stdout}${error.stderr}`);
    process.exit(1);
  }
}

if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
  console.error("Installing dependencies…");
  run("npm ci --include=dev --ignore-scripts");
}
run("npm run build");
