import { dirname } from "node:path";
import { fileURLToPath } from "node:url";

export interface Frame {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

const FRAME =
  /^\s*at (?:async )?(?:.*? \()??((?:file:\/\/|\/|[A-Za-z]:[\\/]).*?):(\d+)(?::(\d+))?\)?$/;
// Libraries that apply decorators on a class's behalf.
const HELPER =
  /[\\/](tslib|reflect-metadata|@swc[\\/]helpers|@babel[\\/]runtime|@nestjs[\\/]common)[\\/]|@oxc-project[\\/+]runtime/;

/** The frames of a stack trace that lie in the app's files, innermost first. */
export function framesOf(stack: string): Frame[] {
  return stack.split("\n").flatMap((text) => {
    const [, location, line, column] = FRAME.exec(text) ?? [];
    if (location === undefined || HELPER.test(location)) return [];
    return {
      file: location.startsWith("file:") ? fileURLToPath(location) : location,
      line: Number(line),
      column: Number(column),
    };
  });
}

/**
 * Frames that lead to the app's project. Bun drops the frame of `return llm.ask(…)`, and so may
 * leave only those of packages.
 */
export function projectFramesOf(stack: string): Frame[] {
  const frames = framesOf(stack);
  const runtime = dirname(require.resolve("toolscope"));
  const own = frames.filter(({ file }) => !file.startsWith(runtime));
  return own.length > 0 ? own : [{ file: process.argv[1] ?? "", line: 1, column: 1 }];
}
