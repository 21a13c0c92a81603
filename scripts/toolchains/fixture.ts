import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { ROOT, run } from "../run";

export interface Flavour {
  readonly type: "commonjs" | "module";
  readonly decorators: "legacy" | "legacy with metadata" | "standard";
  readonly sourceMap?: boolean;
}

export interface Report {
  readonly tools: readonly { name: string }[];
  readonly results: readonly string[];
  readonly answers: readonly object[];
  /** Where a stack trace puts some code that stands after a stamp on its line. */
  readonly position?: string;
  /** Whether the run was one in which that has to be right. */
  readonly isMapped: boolean;
}

const COMMANDS: Record<string, string> = {
  "tsc 5.9": "typescript/bin/tsc",
  "tsc 6": "typescript6/bin/tsc",
  "tsc 7": "typescript7/bin/tsc",
};

/** A copy of the fixture project, set up for one toolchain. It collects the report of each run. */
export class Fixture {
  readonly reports: Report[] = [];
  readonly directory: string;

  constructor(
    private readonly sandbox: string,
    name: string,
    readonly flavour: Flavour,
  ) {
    const { type, decorators, sourceMap = true } = flavour;
    this.directory = join(sandbox, "projects", name.replace(/[^\w .]+/g, " ").trim());
    cpSync(join(ROOT, "test/toolchains/fixture"), this.directory, { recursive: true });
    const compilerOptions = {
      strict: true,
      target: "es2022",
      module: "nodenext",
      types: ["node"],
      skipLibCheck: true,
      isolatedModules: true,
      rootDir: "src",
      outDir: "dist",
      sourceMap,
      experimentalDecorators: decorators !== "standard",
      emitDecoratorMetadata: decorators === "legacy with metadata",
    };
    this.write({
      "package.json": { type },
      "tsconfig.json": { compilerOptions, include: ["src"] },
    });
    if (decorators !== "standard") return;
    this.remove("src/order.ts");
    this.write({ "src/validated.ts": "export const validated: object[] = [];" });
  }

  write(files: Record<string, string | object>): void {
    for (const [file, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.directory, file)), { recursive: true });
      writeFileSync(
        join(this.directory, file),
        typeof content === "string" ? content : JSON.stringify(content),
      );
    }
  }

  copy(from: string, to: string): void {
    cpSync(join(this.directory, from), join(this.directory, to), { recursive: true });
  }

  remove(...files: string[]): void {
    for (const file of files) rmSync(join(this.directory, file), { recursive: true });
  }

  exec(command: string, ...args: string[]): Promise<string> {
    return run(this.directory, [this.#pathOf(command), ...args], {
      REPORT: join(this.directory, "report.json"),
    });
  }

  /** Runs a command that runs the fixture's program. */
  async report(command: string, ...args: string[]): Promise<void> {
    await this.exec(command, ...args);
    const isMapped = args.includes("--enable-source-maps") && this.flavour.sourceMap !== false;
    this.reports.push({
      ...(JSON.parse(readFileSync(join(this.directory, "report.json"), "utf8")) as Report),
      isMapped,
    });
    this.remove("report.json");
  }

  /** Runs compiled output as on a developer's machine, and then stamped, with its sources gone. */
  async reportCompiled(): Promise<void> {
    await this.report("node", "dist/main.js");
    await this.report("node", "--enable-source-maps", "dist/main.js");
    await this.exec("toolscope", "build");
    this.remove("src", "tsconfig.json");
    await this.report("node", "--enable-source-maps", "dist/main.js");
  }

  /** Runs the bundle in a folder with no sources and no packages. */
  async reportBundle(file: string): Promise<void> {
    const alone = mkdtempSync(join(tmpdir(), "toolscope-bundle-"));
    cpSync(join(this.directory, "bundle"), alone, { recursive: true });
    await this.report("node", "--enable-source-maps", join(alone, file)).finally(() =>
      rmSync(alone, { recursive: true }),
    );
  }

  #pathOf(command: string): string {
    const modules = join(this.sandbox, "node_modules");
    if (command === "node") return process.execPath;
    // Bun's install script would only copy this file.
    if (command === "bun")
      return join(modules, "@oven", readdirSync(join(modules, "@oven"))[0]!, "bin/bun");
    return join(modules, COMMANDS[command] ?? `.bin/${command}`);
  }
}
