import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "@jest/globals";
import { calls, KEY, type Received, says, useChatServer } from "./support/chat-server";
import { Project, ROOT, tsconfig } from "./support/project";

const server = useChatServer();
const pages = ["README.md", ...readdirSync(join(ROOT, "docs")).map((page) => `docs/${page}`)];
const read = (page: string) => readFileSync(join(ROOT, page), "utf8");

const blocks = pages.flatMap((page) =>
  [...read(page).matchAll(/```ts\n(.*?)```/gs)].map(
    ([, code], index) => [`src/${page.replace(/\W/g, "-")}-${index + 1}.ts`, code!] as const,
  ),
);
const project = new Project(
  {
    ...Object.fromEntries(blocks),
    "package.json": { type: "module" },
    "tsconfig.json": tsconfig({ experimentalDecorators: true }),
  },
  ["zod", "class-validator", "class-transformer"],
);

/** Calls the first tool that is offered, and then answers. */
function model({ body }: Received) {
  const first = body.tools?.[0].function;
  if (!first || body.messages.at(-1).role === "tool") return says("An answer.");
  const samples = Object.entries<any>(first.parameters.properties).map(([name, { type }]) => [
    name,
    type === "number" ? 4 : "text",
  ]);
  return calls([first.name, Object.fromEntries(samples)]);
}

test("the docs' code compiles", async () => {
  expect(await project.run("tsc", ["--noEmit"])).toMatchObject({ code: 0, stdout: "" });
});

test.each(blocks)("%s runs, and prints what it says", async (file, code) => {
  server.script(model);
  const env = {
    OPENAI_BASE_URL: server.baseUrl,
    OPENAI_API_KEY: KEY,
    RELAY_URL: server.baseUrl,
    RELAY_KEY: KEY,
  };
  const printed = await project.output("tsx", [file], env);
  const promised = [...code.matchAll(/\/\/ Prints: (.*)/g)].map(([, line]) => line);
  expect(printed.split("\n")).toEqual(
    expect.arrayContaining(promised.length > 0 ? promised : ["An answer."]),
  );
});

test("the docs' bundler set-up makes a bundle that runs", async () => {
  const bundled = new Project(
    {
      "build.mjs": /```js\n(.*?)```/s.exec(read("docs/setup.md"))![1]!,
      "src/main.ts": blocks[0]![1],
    },
    ["esbuild"],
  );
  await bundled.output("node", ["build.mjs"]);
  bundled.remove("src", "node_modules");
  server.script(model);
  expect(
    await bundled.output("node", ["bundle/main.mjs"], {
      OPENAI_BASE_URL: server.baseUrl,
      OPENAI_API_KEY: KEY,
    }),
  ).toBe("An answer.\n");
});

test.each(pages)("the links in %s lead somewhere", (page) => {
  const broken = [...read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].filter(
    ([, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      if (!existsSync(join(ROOT, target))) return true;
      const headings = [...read(target).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title!
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
      return anchor !== "" && !headings.includes(anchor!);
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});
