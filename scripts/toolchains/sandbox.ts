import { createHash } from "node:crypto";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT, run } from "../run";

const TOOLCHAINS = join(ROOT, "test/toolchains");

/**
 * A folder outside the checkout with the toolchains installed, and Toolscope installed from fresh
 * tarballs. The toolchains are large, so the folder is kept for the next run.
 */
export async function prepareSandbox(): Promise<string> {
  const lock = readFileSync(join(TOOLCHAINS, "package-lock.json"));
  const sandbox = join(
    realpathSync(tmpdir()),
    `toolscope-toolchains-${createHash("sha1").update(lock).digest("hex").slice(0, 8)}`,
  );
  for (const stale of [
    "projects",
    "node_modules/toolscope",
    "node_modules/@toolscope",
    "node_modules/.cache",
  ]) {
    rmSync(join(sandbox, stale), { recursive: true, force: true });
  }
  mkdirSync(sandbox, { recursive: true });
  for (const file of ["package.json", "package-lock.json"])
    copyFileSync(join(TOOLCHAINS, file), join(sandbox, file));
  if (!existsSync(join(sandbox, "node_modules")))
    await run(sandbox, ["npm", "ci", "--ignore-scripts", "--include=dev"]);

  await run(ROOT, [
    "npm",
    "pack",
    "-w",
    "packages/core",
    "-w",
    "packages/compiler",
    "--pack-destination",
    sandbox,
  ]);
  const tarballs = readdirSync(sandbox)
    .filter((file) => file.endsWith(".tgz"))
    .map((file) => `./${file}`);
  await run(sandbox, [
    "npm",
    "install",
    "--no-save",
    "--ignore-scripts",
    "--include=dev",
    ...tarballs,
  ]);
  return sandbox;
}
