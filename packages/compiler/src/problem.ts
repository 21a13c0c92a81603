import { relative } from "node:path";

/** Something in the user's project that has to change. */
export interface Problem {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly message: string;
  /** What might resolve it with no change to the tool. */
  readonly cure?: "more sources" | "type arguments" | undefined;
}

export function formatProblem(
  { file, line, column, message }: Problem,
  severity = "error",
): string {
  return `${relative(process.cwd(), file)}:${line}:${column} - ${severity}: ${message}`;
}

/** A failure that its message explains in full, so that it needs no stack trace. */
export class ProjectError extends Error {}
