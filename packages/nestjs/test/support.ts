import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect } from "@jest/globals";
import { Project, ROOT, tsconfig } from "../../../test/support/project";
import type { Exchange } from "../../../test/support/vendors";

// Nest 12 is ESM, which Jest cannot load without flags, so each application runs in a process of its own.
const MODULES = join(ROOT, process.env.NEST_FROM ?? ".", "node_modules");
const running: ReturnType<typeof spawn>[] = [];
afterAll(() => running.forEach((child) => child.kill("SIGKILL")));

export const ADAPTERS = ["express", "fastify"];
export const isInstalled = (name: string) => existsSync(join(MODULES, name));

/** A compiled project, on the version of Nest that is being tested. */
export async function nestProject(files: Record<string, string | object>) {
  const project = new Project(
    {
      "tsconfig.json": tsconfig({ experimentalDecorators: true, emitDecoratorMetadata: true }),
      ...files,
    },
    ["@toolscope/chat"],
  );
  for (const name of ["@nestjs", "rxjs"])
    symlinkSync(join(MODULES, name), project.path(`node_modules/${name}`));
  // A link would find the repository's own Nest.
  for (const name of ["dist", "package.json"])
    cpSync(join(__dirname, "..", name), project.path(`node_modules/@toolscope/nestjs/${name}`), {
      recursive: true,
    });
  await project.output("tsc");
  return project;
}

/** The project whose main.ts is this fixture. */
export function fixtureProject(name: string) {
  const read = (file: string) => readFileSync(join(__dirname, `fixtures/${file}.ts`), "utf8");
  return nestProject({ "src/main.ts": read(name), "src/create.ts": read("create") });
}

/** Starts dist/main.js, and gives the first line that it prints. */
export async function serve(project: Project, env: Record<string, string>) {
  const child = spawn(process.execPath, ["dist/main.js"], {
    cwd: project.directory,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  running.push(child);
  const [line] = await Promise.race([once(child.stdout, "data"), once(child, "exit")]);
  if (child.exitCode !== null) throw new Error("The application did not start.");
  child.stdout.resume();
  return String(line).trim();
}

/** A model whose prompt lists the calls to make, and whose text is the key that was used. */
export function callsInPrompt({ body, headers }: Exchange) {
  const [prompt] = [body.messages[0].content].flat();
  const text: string = prompt.text ?? prompt;
  const calls = text.startsWith("[")
    ? JSON.parse(text).map(([name, args = {}]: any) => [name, args])
    : [];
  return { text: headers.authorization, calls };
}

export async function postCalls(url: string, calls: unknown[], headers: object): Promise<any> {
  const reply = await fetch(url, {
    method: "POST",
    body: JSON.stringify({ prompt: JSON.stringify(calls) }),
    headers: { ...headers, "content-type": "application/json" },
  });
  return reply.json();
}

export const REFUSED = expect.stringMatching(/this call is not authorized\.$/);
