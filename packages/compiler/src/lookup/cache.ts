import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { areUnchanged } from "../fingerprint";
import { ancestors } from "../paths";
import type { Manifest } from "./manifest";

// Also the only cache where the disk is read-only.
const inMemory = new Map<string, Manifest>();
// A toolkit asks for all its tools in one go; their files are checked once for that.
const checkedThisTick = new Set<Manifest>();

/** The cached manifest of `subject`, unless a file that it depends on has changed. */
export function readCache(subject: string): Manifest | undefined {
  const remembered = inMemory.get(subject);
  if (remembered && isFresh(remembered)) return remembered;
  try {
    const [checksum, json = ""] = readFileSync(cacheFile(subject), "utf8").split("\n");
    const manifest = JSON.parse(json) as Manifest;
    if (checksum !== hash(json) || !isFresh(manifest)) return undefined;
    inMemory.set(subject, manifest);
    return manifest;
  } catch {
    // A missing or damaged cache costs one extraction.
    return undefined;
  }
}

export function writeCache(subject: string, manifest: Manifest): void {
  inMemory.set(subject, manifest);
  try {
    const file = cacheFile(subject);
    const json = JSON.stringify(manifest);
    // Renamed into place, so that workers which write at once never leave a mixed file.
    const temporary = `${file}.${process.pid}.${Math.random().toString(36).slice(2)}`;
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(temporary, `${hash(json)}\n${json}`);
    renameSync(temporary, file);
  } catch {
    // A read-only cache costs one extraction in each process.
  }
}

function isFresh(manifest: Manifest): boolean {
  if (checkedThisTick.has(manifest)) return true;
  if (!areUnchanged(manifest.dependencies)) return false;
  checkedThisTick.add(manifest);
  void Promise.resolve().then(() => checkedThisTick.delete(manifest));
  return true;
}

function cacheFile(subject: string): string {
  const home = [...ancestors(subject)].find((directory) =>
    existsSync(join(directory, "node_modules")),
  );
  if (home === undefined) throw new Error("There is no node_modules to hold a cache.");
  return join(home, "node_modules", ".cache", "toolscope", hash(subject));
}

function hash(text: string): string {
  return process.getBuiltinModule("node:crypto").createHash("sha1").update(text).digest("hex");
}
