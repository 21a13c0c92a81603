import { dirname } from "node:path";

/** A directory and each one above it, nearest first. */
export function* ancestors(directory: string): Generator<string> {
  for (let current = directory; ; current = dirname(current)) {
    yield current;
    if (dirname(current) === current) return;
  }
}
