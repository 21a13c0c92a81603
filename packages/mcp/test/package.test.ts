import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { environmentFor, obligingModel } from "../../../test/support/obliging-model";
import { Project, ROOT, tsconfig } from "../../../test/support/project";
import { useVendors } from "../../../test/support/vendors";

const vendors = useVendors();

test("the example runs remote tools on a call, a prompt and a model, and beside a local one", async () => {
  vendors.script(obligingModel);
  const printed = await new Project({}).output(
    "tsx",
    ["--tsconfig", join(ROOT, "examples/tsconfig.json"), join(ROOT, "examples/mcp/main.mts")],
    environmentFor(vendors.origin),
  );
  expect(printed.split("\n")).toEqual([
    "Tools: search, reserve",
    ...["On a call", "On a prompt", "On a model"].flatMap((how) => [
      "  search: []",
      `${how}: An answer.`,
    ]),
    "  today: Monday",
    "Beside a local tool: An answer.",
    'Accepting: Run reserve with these arguments? {"title":"Emma"}',
    "Reserved Emma.",
    "",
  ]);
});

/** Has a copy of this package, since a linked one would find the repository's SDKs. */
function projectWith(sdk: string, source: string) {
  const project = new Project({
    "src/main.mts": source,
    "tsconfig.json": tsconfig({ skipLibCheck: false }),
  });
  for (const file of ["dist", "package.json"]) {
    const copy = project.path(`node_modules/@toolscope/mcp/${file}`);
    cpSync(join(ROOT, "packages/mcp", file), copy, { recursive: true });
  }
  const name = `node_modules/@modelcontextprotocol/${sdk}`;
  mkdirSync(project.path("node_modules/@modelcontextprotocol"));
  symlinkSync(join(ROOT, name), project.path(name), "junction");
  return project;
}

test("a server needs no client SDK, keeps stdout clean and ends with stdin", async () => {
  const project = projectWith(
    "server",
    `import { serveStdio, stdioClient, streamableHttpHandler } from "@toolscope/mcp";
    await serveStdio([]);
    await serveStdio([]).catch(console.log);
    await stdioClient({ command: "node" }).catch(console.log);
    await streamableHttpHandler([]).catch(console.log);`,
  );
  await project.output("tsc");
  const { code, stdout, stderr } = await project.run("node", ["dist/main.mjs"]);
  expect([code, stdout]).toEqual([0, ""]);
  expect(stderr).toMatch(/already serving.*install \S+\/client.*install \S+\/node/s);
});

test("a client needs no server SDK", async () => {
  const project = projectWith(
    "client",
    `import { type MCPClient, serveStdio, stdioClient } from "@toolscope/mcp";
    // @ts-expect-error The session has the SDK's type, and not any.
    export type Missing = MCPClient["session"]["missing"];
    await stdioClient({ command: "no-such-program" }).catch(console.log);
    await serveStdio([]).catch(console.log);`,
  );
  await project.output("tsc");
  expect(await project.output("node", ["dist/main.mjs"])).toMatch(/ENOENT.*install \S+\/server/s);
});

test("a type that has no schema stops a server at its start", async () => {
  const project = new Project(
    {
      "tsconfig.json": tsconfig(),
      "src/main.mts": `import { serveStdio } from "@toolscope/mcp";
      import { tool } from "toolscope";
      class Jobs {
        @tool
        run(callback: () => void) {}
      }
      await serveStdio(new Jobs());`,
    },
    ["@toolscope/mcp"],
  );
  expect(await project.run("tsx", ["src/main.mts"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/SchemaError.*callback/s),
  });
});
