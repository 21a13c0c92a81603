import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { promisify } from "node:util";

export const ROOT = resolve(__dirname, "..");

/** Runs a command that has to succeed, and gives what it printed. */
export async function run(
  cwd: string,
  [command, ...args]: readonly string[],
  env: object = {},
): Promise<string> {
  // npm's own settings for the calling script would leak into other projects' installs.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|config_local)/.test(name),
  );
  const options = {
    cwd,
    env: { ...Object.fromEntries(inherited), DO_NOT_TRACK: "1", NO_COLOR: "1", ...env },
    maxBuffer: Infinity,
  };
  try {
    return (await promisify(execFile)(command!, args, options)).stdout;
  } catch (error) {
    const { message, stdout = "" } = error as Error & { stdout?: string };
    throw new Error(`${message}${stdout}`, { cause: error });
  }
}

export function runMain(main: () => Promise<void>): void {
  main().catch((error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
}
