import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { pathToFileURL } from "node:url";
import { builtApp } from "./paths.js";

/** A Node process that is asked over IPC. */
export class Child {
  readonly #process: ChildProcess;
  readonly #closed: Promise<unknown[]>;

  constructor(
    readonly name: string,
    args: string[],
    env: NodeJS.ProcessEnv = {},
  ) {
    // The environment is not inherited, so no key, proxy, loader or tracing switch reaches it.
    this.#process = spawn(process.execPath, args, { env, stdio: ["ignore", 2, 2, "ipc"] });
    this.#closed = once(this.#process, "close");
  }

  /** Its next message, after sending it one if given. */
  async ask<Reply>(message?: object): Promise<Reply> {
    const reply = once(this.#process, "message");
    if (message) this.#process.send(message);
    const died = this.#closed.then(() => Promise.reject(new Error(`${this.name} failed.`)));
    return (await Promise.race([reply, died]))[0] as Reply;
  }

  async succeeded(): Promise<void> {
    const [code] = await this.#closed;
    if (code !== 0) throw new Error(`${this.name} failed.`);
  }

  /** Lets it exit by itself, so that a profile is written. */
  async stop(): Promise<void> {
    const { connected, exitCode } = this.#process;
    if (!connected || exitCode !== null) return;
    const exited = once(this.#process, "exit");
    this.#process.disconnect();
    await exited;
  }
}

/** Starts a process that can connect to `origin` alone. */
export function startGuarded(name: string, origin: string, args: string[]): Child {
  const guard = pathToFileURL(builtApp("runner/guard")).href;
  return new Child(name, ["--import", guard, ...args], {
    BENCH_ORIGIN: origin,
    LANGSMITH_TRACING: "false",
    OPENAI_AGENTS_DISABLE_TRACING: "1",
    DO_NOT_TRACK: "1",
  });
}

export async function withServer<T>(use: (origin: string) => Promise<T>): Promise<T> {
  const server = new Child("The server", [builtApp("server/main")]);
  try {
    return await use(await server.ask<string>());
  } finally {
    await server.stop();
  }
}
