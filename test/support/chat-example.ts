import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { Project, ROOT } from "./project";

/** The server of examples/chat, in a process of its own. It keeps its port and its data when it is started again. */
export class ChatExample {
  url = "";
  /** What it has printed since it was last started. */
  output = "";
  readonly #data = new Project({}).path("data");
  #child: ChildProcess | undefined;

  get isRunning() {
    return this.#child?.exitCode === null && this.#child.signalCode === null;
  }

  async start(env: Record<string, string> = {}) {
    const PORT = this.url ? new URL(this.url).port : "0";
    const child = spawn(process.execPath, ["--import", "tsx", "examples/chat/main.ts"], {
      cwd: ROOT,
      env: { ...process.env, MODEL: "", PORT, DATA_DIR: this.#data, ...env },
    });
    this.#child = child;
    this.output = "";
    this.url = await new Promise<string>((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr])
        stream.on("data", (text) => {
          const [, url] = /Open (http:\S+)\n/.exec((this.output += text)) ?? [];
          if (url) resolve(url);
        });
      child.on("close", () => reject(new Error(`The example has ended:\n${this.output}`)));
    });
  }

  /** Gives the exit code. */
  async stop(signal: NodeJS.Signals) {
    if (this.isRunning && this.#child!.kill(signal)) await once(this.#child!, "exit");
    return this.#child?.exitCode;
  }

  post(id: string, text: string) {
    const message = { id: crypto.randomUUID(), role: "user", parts: [{ type: "text", text }] };
    return fetch(`${this.url}/api/chat`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ id, message }),
    });
  }

  async load(id: string): Promise<any> {
    return (await fetch(`${this.url}/api/chat/${id}`)).json();
  }

  /** The text of the answer to a first message. */
  async ask(question: string) {
    return (await this.#answer(question)).map(({ text = "" }) => text).join("");
  }

  /** All that the shop has paid back, in euros. */
  async refunded(): Promise<number> {
    const { output } = (await this.#answer("Show my orders")).find((part) => part.output);
    return output.reduce((sum: number, order: any) => sum + order.refunded, 0);
  }

  async #answer(question: string): Promise<any[]> {
    const id = crypto.randomUUID();
    await (await this.post(id, question)).text();
    const { messages } = await this.load(id);
    await fetch(`${this.url}/api/chat/${id}`, { method: "DELETE" });
    return messages[1].parts;
  }
}
