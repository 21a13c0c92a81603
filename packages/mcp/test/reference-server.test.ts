import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { inspect } from "node:util";
import { describe, expect, test } from "@jest/globals";
import { MCPError, sseClient, stdioClient, streamableHttpClient } from "@toolscope/mcp";
import { llm } from "toolscope";
import { scriptedModel } from "toolscope/testing";
import { closedAfterTest, run } from "./support";

const EVERYTHING = require.resolve("@modelcontextprotocol/server-everything/dist/index.js");
const STDIO = { command: process.execPath, args: [EVERYTHING], stderr: "ignore" } as const;

async function start(transport: string) {
  const child = spawn(
    process.execPath,
    ["--require", join(__dirname, "support/loopback.cjs"), EVERYTHING, transport],
    { env: {}, stdio: ["ignore", "pipe", "ignore"] },
  );
  closedAfterTest({ close: () => child.kill("SIGKILL") });
  for (;;) {
    const port = /^\d+$/m.exec(String(await once(child.stdout, "data")));
    if (port) return `http://127.0.0.1:${port[0]}`;
  }
}

test.each([
  ["stdio", () => stdioClient(STDIO)],
  ["streamable HTTP", async () => streamableHttpClient(`${await start("streamableHttp")}/mcp`)],
  ["SSE", async () => sseClient(`${await start("sse")}/sse`)],
])("the reference server's tools work in a loop over %s", async (_transport, connect) => {
  const client = closedAfterTest(await connect());
  const unusable: string[] = [];
  const tools = await client.listTools({ onUnusable: (_error, { name }) => unusable.push(name) });
  expect(unusable).toEqual(["simulate-research-query"]);
  expect(tools).toHaveLength((await client.session.listTools()).tools.length - 1);
  expect(tools.filter(({ strict }) => strict !== false)).toEqual([]);

  const model = scriptedModel([
    {
      toolCalls: [
        { name: "get-sum", args: { a: 2, b: 3 } },
        { name: "get-sum", args: { a: "2", b: 3 } },
        { name: "get-structured-content", args: { location: "Chicago" } },
        { name: "get-tiny-image", args: {} },
        { name: "get-resource-links", args: { count: 1 } },
        { name: "get-resource-reference", args: { resourceId: -1 } },
      ],
    },
    "Done.",
  ]);
  await (await model.call("Try them.", { tools })).runTools();
  const [sum, invalid, weather, image, links, failed] = model.lastRequest.toolOutputs;
  expect(sum!.modelText).toBe("The sum of 2 and 3 is 5.");
  expect(invalid!.error).toBeInstanceOf(llm.ToolArgumentsError);
  expect(weather!.result).toMatchObject({ temperature: expect.any(Number) });
  expect(image!.images).toMatchObject([{ source: { mimeType: "image/png" } }]);
  expect(links!.modelText).toContain("Resource demo://");
  expect(failed).toMatchObject({
    error: expect.any(llm.ToolExecutionError),
    modelText: expect.stringContaining("Invalid resourceId"),
  });

  await client.close();
  const late = await run(tools, "echo", { message: "hi" });
  expect(late.error!.message).toMatch(/cannot run "echo", because the connection is closed/);
  await expect(client.listTools()).rejects.toThrow(/connection is closed/);
});

describe("a child process", () => {
  test("gets the variables that it is given and not ours, and is gone after disposal", async () => {
    const ours = Object.keys(process.env).filter(
      (name) => !/^(HOME|LOGNAME|PATH|SHELL|TERM|USER)$/.test(name),
    );
    const client = await stdioClient({ ...STDIO, env: { TOKEN: "s3cret-token", NONE: undefined } });
    closedAfterTest(client);
    const tools = await client.listTools({ include: ["get-env"] });
    const env = JSON.parse((await run(tools, "get-env")).modelText);
    expect(env.TOKEN).toBe("s3cret-token");
    expect(Object.keys(env).filter((name) => [...ours, "NONE"].includes(name))).toEqual([]);
    expect(inspect([client, tools, client.session.transport], { depth: 20 })).not.toMatch("s3cret");

    const { pid } = client.session.transport as unknown as { pid: number };
    await client[Symbol.asyncDispose]();
    expect(() => process.kill(pid, 0)).toThrow(/ESRCH/);
  });

  test.each([
    [{ command: "no-such-program", args: ["--key=s3cret"] }, /"no-such-program".*ENOENT.*command/],
    [{ command: process.execPath, args: ["-e", "process.exit(1)"] }, /failed to connect.*stderr/],
  ])("that does not start is an error without its arguments", async (server, message) => {
    const error = await stdioClient(server).catch((thrown: unknown) => thrown);
    expect(error).toBeInstanceOf(MCPError);
    expect(inspect(error)).toMatch(message);
    expect(inspect(error)).not.toMatch("s3cret");
  });
});
