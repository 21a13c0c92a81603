import { statSync } from "node:fs";

/** Changes whenever the file does. Empty if there is no such file. */
export function fingerprint(file: string): string {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats ? `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : "";
  } catch {
    // Its path leads through a file, or through a folder that may not be read.
    return "";
  }
}

export function areUnchanged(fingerprints: Readonly<Record<string, string>>): boolean {
  return Object.entries(fingerprints).every(([file, known]) => fingerprint(file) === known);
}
