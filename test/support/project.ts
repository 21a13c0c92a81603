import { execFile } from "node:child_process";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { afterAll } from "@jest/globals";

export const ROOT = resolve(__dirname, "../..");

const created: string[] = [];
afterAll(() => created.forEach((directory) => rmSync(directory, { recursive: true, force: true })));

export interface Ran {
  code: number;
  stdout: string;
  stderr: string;
}

/** A throw-away project with the built packages linked in. Its path has a space and brackets. */
export class Project {
  readonly directory = realpathSync(mkdtempSync(join(tmpdir(), "toolscope (my app) ")));

  constructor(files: Record<string, string | object>, packages: string[] = []) {
    created.push(this.directory);
    for (const name of ["toolscope", "@toolscope/compiler", "@types/node", ...packages]) {
      mkdirSync(dirname(this.path(`node_modules/${name}`)), { recursive: true });
      symlinkSync(join(ROOT, "node_modules", name), this.path(`node_modules/${name}`), "junction");
    }
    this.write({ "package.json": {}, ...files });
  }

  path(file: string) {
    return join(this.directory, file);
  }

  read(file: string) {
    return readFileSync(this.path(file), "utf8");
  }

  write(files: Record<string, string | object>) {
    for (const [file, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(file)), { recursive: true });
      writeFileSync(
        this.path(file),
        typeof content === "string" ? content : JSON.stringify(content),
      );
    }
  }

  remove(...files: string[]) {
    for (const file of files) rmSync(this.path(file), { recursive: true });
  }

  /** Leaves what a production image has: no sources and no compiler. */
  deploy() {
    this.remove("src", "tsconfig.json", "node_modules/@toolscope", "node_modules/toolscope");
    cpSync(join(ROOT, "packages/core/dist"), this.path("node_modules/toolscope/dist"), {
      recursive: true,
    });
    this.write({
      "node_modules/toolscope/package.json": readFileSync(
        join(ROOT, "packages/core/package.json"),
        "utf8",
      ),
    });
    for (const name of ["reflect-metadata", "@cfworker", "@streamparser"]) {
      symlinkSync(join(ROOT, "node_modules", name), this.path(`node_modules/${name}`), "junction");
    }
  }

  /** Runs `node`, or one of the repository's commands. */
  run(command: string, args: string[] = [], env: Record<string, string> = {}, input = "") {
    const file = command === "node" ? process.execPath : join(ROOT, "node_modules/.bin", command);
    return new Promise<Ran>((done) => {
      execFile(
        file,
        args,
        { cwd: this.directory, env: { ...process.env, ...env }, maxBuffer: Infinity },
        (error, stdout, stderr) =>
          done({ code: error ? Number(error.code ?? 1) : 0, stdout, stderr }),
      ).stdin!.end(input);
    });
  }

  /** The output of a command that has to succeed. */
  async output(...args: Parameters<Project["run"]>) {
    const { code, stdout, stderr } = await this.run(...args);
    if (code !== 0) throw new Error(`${args[0]} exited with ${code}:\n${stdout}${stderr}`);
    return stdout;
  }
}

export function tsconfig(compilerOptions: object = {}) {
  const defaults = {
    strict: true,
    target: "es2022",
    module: "nodenext",
    types: ["node"],
    skipLibCheck: true,
  };
  return {
    compilerOptions: { ...defaults, rootDir: "src", outDir: "dist", ...compilerOptions },
    include: ["src"],
  };
}
