// Runs the DBOS tests against a throw-away PostgreSQL. Arguments go to Jest.
import { ok } from "node:assert";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { ROOT, runMain } from "./run";

const DEBIAN = "/usr/lib/postgresql";

function findPrograms(): string {
  const debian = existsSync(DEBIAN)
    ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin"))
    : [];
  const folder = [...debian, ...(process.env.PATH ?? "").split(delimiter)].find((each) =>
    existsSync(join(each, "initdb")),
  );
  ok(folder, "PostgreSQL's initdb was not found. Install it, as with: apt-get install postgresql");
  return folder;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  server.close();
  return port;
}

runMain(async () => {
  const programs = findPrograms();
  const data = mkdtempSync(join(tmpdir(), "toolscope-postgres-"));
  // PostgreSQL refuses to run as root.
  const idOf = (flag: string): number =>
    Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  const user = process.getuid?.() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : undefined;
  if (user) chownSync(data, user.uid, user.gid);
  const run = (program: string, ...args: string[]): unknown =>
    execFileSync(join(programs, program), ["-D", data, ...args], {
      ...user,
      cwd: data,
      stdio: ["ignore", "ignore", "inherit"],
    });

  const port = await freePort();
  run(
    "initdb",
    "--auth=trust",
    "--username=postgres",
    "--encoding=UTF8",
    "--no-locale",
    "--no-sync",
  );
  // Only the workers are killed, so nothing has to reach the disk.
  run(
    "pg_ctl",
    "start",
    "-l",
    join(data, "log"),
    "-o",
    `-p ${port} -h 127.0.0.1 -k '' -c fsync=off`,
  );
  try {
    const { status } = spawnSync(
      join(ROOT, "node_modules/.bin/jest"),
      [...process.argv.slice(2), "--testMatch=**/*.durable.ts"],
      {
        cwd: ROOT,
        stdio: "inherit",
        env: { ...process.env, POSTGRES_URL: `postgresql://postgres@127.0.0.1:${port}` },
      },
    );
    process.exitCode = status ?? 1;
  } finally {
    run("pg_ctl", "stop", "-m", "immediate");
    rmSync(data, { recursive: true });
  }
});
