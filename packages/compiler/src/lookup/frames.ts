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
