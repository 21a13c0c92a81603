import type { SignatureAnswer, SignatureQuery } from "toolscope";
import type { Frame } from "./frames";
import type { Entry } from "./manifest";

/** The answer for the one entry of a file that the query's name and stack trace point to. */
export function pickAnswer(
  entries: readonly Entry[],
  { owner, member }: SignatureQuery,
  frames: readonly Frame[],
): SignatureAnswer | undefined {
  const sameKey = entries.filter((entry) => entry.member === member);
  const named = sameKey.filter((entry) => baseName(entry.owner) === baseName(owner));
  const around = sameKey.filter(({ lines: [first, last] }) =>
    (member === undefined ? frames.slice(0, 1) : frames).some(
      ({ line }) => line >= first && line <= last,
    ),
  );

  let found: Entry[];
  if (member === undefined)
    found =
      around.length > 1 ? around.filter((entry) => owner !== "" && named.includes(entry)) : around;
  else if (named.length === 1) found = named;
  else
    found = lastBefore(
      named.length > 0
        ? named
        : sameKey.filter((entry) => entry.owner === "" || around.includes(entry)),
      frames,
    );

  if (found.length === 1) return found[0]!.answer;
  if (found.length === 0 && around.length <= 1) return undefined;
  return {
    problem: `${frames[0]!.file}:${frames[0]!.line} has several tools that cannot be told apart. Give each its own line.`,
  };
}

/** Legacy decorators run just after their class, and compilers' helpers stand before any class. */
function lastBefore(classes: readonly Entry[], frames: readonly Frame[]): Entry[] {
  for (const frame of frames) {
    const nearest = classes.findLast(({ lines }) => lines[0] <= frame.line);
    if (nearest) return classes.filter(({ lines }) => lines[0] === nearest.lines[0]);
  }
  return [];
}

/** Compilers turn `Service` into `_Service` or `Service2` to avoid a clash. */
function baseName(name: string): string {
  return name.replace(/^_+|[_$]?\d+$/g, "");
}
