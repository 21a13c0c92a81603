// A streaming agent that thinks aloud and works on the files of one folder.
// Arguments: the folder, and what to do in it.
import { readdir, readFile, realpath, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline/promises";
import { call, llm, tool } from "toolscope";

type Workspace = llm.Context<{ folder: string }>;

class FileAgent {
  /** Lists the names of the files. */
  @tool
  async listFiles(ctx: Workspace): Promise<string[]> {
    const entries = await readdir(ctx.deps.folder, { withFileTypes: true });
    return entries.filter((entry) => entry.isFile()).map(({ name }) => name);
  }

  /** Reads a text file. */
  @tool
  async readText(ctx: Workspace, name: string): Promise<string> {
    return readFile(await existingFile(ctx, name), "utf8");
  }

  /** Replaces the text of a file. */
  @tool({ write: "confirm" })
  async replaceText(ctx: Workspace, name: string, text: string): Promise<string> {
    await writeFile(await existingFile(ctx, name), text);
    return `Saved ${name}.`;
  }

  @call("anthropic/claude-haiku-4-5", {
    tools: (self) => [self],
    thinking: { level: "low", includeThoughts: true },
  })
  work(_ctx: Workspace, task: string): llm.PendingResponse {
    return llm.ask([
      llm.messages.system("You work on a folder of text files. Read a file before you change it."),
      llm.messages.user(task),
    ]);
  }
}

/** The model chooses the name, so `..` and links must not lead out of the folder. */
async function existingFile({ deps }: Workspace, name: string): Promise<string> {
  const path = await realpath(join(deps.folder, name)).catch(() => undefined);
  if (path && dirname(path) === deps.folder) return path;
  throw new llm.ToolError(`The folder has no file named ${name}. Use listFiles.`);
}

async function approve({ name, args }: llm.ToolCall): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question(`Allow ${name}(${args})? Type y or n: `);
  terminal.close();
  return answer === "y";
}

const [folder = ".", task = "What is in this folder?"] = process.argv.slice(2);
const ctx = new llm.Context({ deps: { folder: await realpath(folder) } });

let stream = await new FileAgent().work(ctx, task).stream();
for (;;) {
  for await (const part of stream.streams()) {
    process.stdout.write(
      `[${part.contentType === "tool_call" ? part.toolName : part.contentType}] `,
    );
    for await (const delta of part) process.stdout.write(delta);
    console.log();
  }
  if (stream.toolCalls.length === 0) break;
  stream = await stream.resume(await stream.executeTools({ approve }));
}
