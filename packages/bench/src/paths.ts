import { join } from "node:path";

export const BENCH = join(import.meta.dirname, "..");
export const APPS = join(BENCH, "apps");
export const PEERS = join(BENCH, "peers");
export const DOCS = join(BENCH, "../../docs");
/** Bundles, profiles and the last run's figures */
export const OUTPUT = join(BENCH, "dist");

export function builtApp(name: string): string {
  return join(APPS, "dist", `${name}.js`);
}
