import { once } from "node:events";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { environmentFor, obligingModel } from "./support/obliging-model";
import { Project, ROOT } from "./support/project";
import { type Exchange, useVendors } from "./support/vendors";

const GUIDES = join(ROOT, "examples/guides");
const server = useVendors();
const project = new Project({ "work/notes.txt": "Buy milk.", "secret.txt": "SECRET" });

const run = (name: string, { args = [] as string[], env = {}, input = "" } = {}) =>
  project.output(
    "tsx",
    ["--tsconfig", join(ROOT, "examples/tsconfig.json"), join(GUIDES, `${name}.mts`), ...args],
    { ...environmentFor(server.origin), ...env },
    input,
  );
const sent = (index: number) => JSON.stringify(server.exchanges.at(index)!.body);
const status =
  (code: number) =>
  ({ reply }: Exchange) =>
    void reply.writeHead(code).end("{}");
function breaksOff({ reply, frames }: Exchange) {
  reply.write(frames({ text: "It begins" }).slice(0, -1).join(""));
  // A stream that nobody has read from yet would start again unseen.
  setTimeout(() => reply.end(), 500);
}

test("each example has a docs page, and a test here", () => {
  const own = readFileSync(__filename, "utf8");
  for (const file of readdirSync(GUIDES).filter((each) => each.endsWith(".mts"))) {
    const name = file.replace(".mts", "");
    expect(readFileSync(join(ROOT, `docs/${name}.md`), "utf8")).toContain(`guides/${file}`);
    expect(own).toContain(`run("${name}"`);
  }
});

test("agents", async () => {
  symlinkSync(project.path("secret.txt"), project.path("work/link.txt"));
  server.script(
    {
      thought: "Look first.",
      calls: [
        ["listFiles", {}],
        ...["notes.txt", "../secret.txt", "link.txt"].map((name): [string, object] => [
          "readText",
          { name },
        ]),
      ],
    },
    { calls: [["replaceText", { name: "notes.txt", text: "Buy tea." }]] },
    { text: "Changed." },
  );
  expect(await run("agents", { args: ["work", "Make it tea."], input: "y\n" })).toMatch(
    /^\[thought\] Look first\.\n\[listFiles\].*Allow replaceText.*\[text\] Changed\.\n$/s,
  );
  const refused = expect.stringContaining("has no file named");
  expect(server.exchanges[1]!.results).toEqual(['["notes.txt"]', "Buy milk.", refused, refused]);
  expect(project.read("work/notes.txt")).toBe("Buy tea.");
});

test("async", async () => {
  server.script(obligingModel);
  expect(await run("async")).toBe(
    "Greeting: An answer.\nDish: An answer.\nBudget: An answer.\nPitch: An answer.\n",
  );
  expect(server.exchanges.flatMap(({ results }) => results)).toEqual(["100"]);
  expect(sent(-1)).toContain("why visit Porto");
});

test("calls", async () => {
  expect(await run("calls")).toMatch(
    /Overridden by: openai.*Default model: anthropic.*Would send: .*dinner with rice.*Its prompt on: openai.*From a function: Done/s,
  );
  expect(server.exchanges).toHaveLength(6);
  expect(server.exchanges[0]!.body).toMatchObject({ temperature: 0.2, max_tokens: 300 });
});

test("chaining", async () => {
  server.script(obligingModel);
  expect(await run("chaining")).toBe(
    "In sequence: An answer.\nFor a complaint: An answer.\nNested: An answer.\nSide by side: An answer.\n",
  );
  expect(sent(1)).toContain("In French: An answer.");
  expect(sent(6)).toContain("subject line for: An answer.");
});

test("context", async () => {
  server.script(obligingModel);
  expect((await run("context")).match(/myLoans.*/g)).toEqual(
    ["Emma", "Dune", "Ulysses"].map((title) => `myLoans: ["${title}"]`),
  );
});

test("errors", async () => {
  server.script(({ body, reply }) =>
    body.model === "garbled"
      ? void reply.end("<html>")
      : void reply.writeHead(Number(body.model), { "retry-after": "0" }).end("{}"),
  );
  const args = [
    "openai/401",
    "anthropic/429",
    "openai/404",
    "openai/garbled",
    "xai/grok",
    "nobody/model",
  ];
  expect((await run("errors", { args })).trim().split("\n")).toEqual([
    "openai/401: openai refused the key.",
    "anthropic/429: Too many requests. Try again later.",
    "openai/404: openai answered 404.",
    "openai/garbled: No usable reply came from openai.",
    "xai/grok: Set XAI_API_KEY.",
    expect.stringContaining("registerProvider"),
  ]);
});

test("local-models", async () => {
  expect(await run("local-models", { env: { OPENAI_BASE_URL: "" } })).toBe(
    "Ollama: Done.\nvLLM: Done.\nMLX: Done.\n",
  );
  expect(server.exchanges.map(({ body, headers }) => [body.model, headers.authorization])).toEqual([
    ["qwen3:8b", undefined],
    ["Qwen/Qwen3-8B", undefined],
    ["mlx-community/Qwen3-8B-4bit", undefined],
  ]);
});

test("messages", async () => {
  const image = readFileSync(join(GUIDES, "media/square.png"));
  const site = createServer((_request, reply) => reply.end(image));
  await once(site.listen(0, "127.0.0.1"), "listening");
  const address = `http://127.0.0.1:${(site.address() as AddressInfo).port}/square.png`;
  expect(
    (await run("messages", { args: [address] }).finally(() => site.close())).match(/Done/g),
  ).toHaveLength(7);
  expect(sent(4)).toMatch(/image\/png.*audio\/wav.*within 30 days/);
  expect(sent(5)).toContain(address);
  expect(sent(6)).toContain(image.toString("base64"));
});

test("models", async () => {
  expect(await run("models")).toMatch(
    /messages: Done\.\nResumed on openai\S+ with 4 messages.*default: anthropic.*withModel: openai.*Nested: google.*Back to: openai.*Afterwards: null/s,
  );
});

test("prompts", async () => {
  expect(await run("prompts")).toMatch(
    /^openai.*anthropic.*With params: Done.*Rendered: .*magma.*Without a prompt: Done/s,
  );
  expect(server.exchanges.map(({ body }) => body.temperature)).toEqual([
    undefined,
    undefined,
    1,
    1,
  ]);
});

test("providers", async () => {
  await run("providers", { env: { TEAM_KEY: "team", RELAY_KEY: "relay" } });
  expect(
    server.exchanges.map(({ url, body, headers }) => [url, body.model, headers.authorization]),
  ).toEqual([
    ["/responses", "gpt-5-mini", "Bearer team"],
    ["/chat/completions", "gpt-4.1", "Bearer relay"],
    ["/chat/completions", "meta-llama/llama-3.3-70b", "Bearer relay"],
  ]);
});

test("reliability", async () => {
  const [fails, answers] = [status(500), { text: "Whole." }];
  server.script(
    fails,
    answers,
    fails,
    fails,
    answers,
    fails,
    fails,
    fails,
    fails,
    breaksOff,
    answers,
    breaksOff,
    answers,
  );
  expect(
    (await run("reliability")).split("\n").filter((line) => line && line !== "It begins"),
  ).toEqual([
    "openai/gpt-5-mini answered. Failed tries: 1",
    "anthropic/claude-haiku-4-5 answered. Failed tries: 2",
    expect.stringMatching(/^All failed: openai.*openai.*anthropic.*anthropic/),
    "[starting again]",
    "Whole.",
    "[going on]",
    "Whole.",
  ]);
  expect(sent(-1)).toContain("It begins");
});

test("responses", async () => {
  server.script({ text: "In 1817", stop: "max_tokens" }, { text: "Done." });
  expect(await run("responses")).toMatch(
    /^Text: In 1817.*From: anthropic anthropic\/claude-haiku-4-5 claude-haiku-4-5.*in and out: \d+ \d+.*Cut off: true\nRoles: user,assistant,user,assistant/s,
  );
  expect(sent(-1)).toContain("Go on.");
});

test("streaming", async () => {
  server.script(obligingModel);
  expect(await run("streaming")).toMatch(
    /Whole: true \d+\nReplayed: text_start_chunk,text_chunk,text_end_chunk.*isOpen so far: \{ sight: 'text' \}.*Part: .*So far: \{\}.*Checked: \{ name: 'text', sights: \[ 'text' \] \}/s,
  );
  server.script(breaksOff, obligingModel);
  expect(await run("streaming")).toContain("It broke after 9 characters.\nWhole: false");
});

test("structured-output", async () => {
  const tooTall = { text: '{"name":"fir","light":"sun","heightCm":900}' };
  server.script(
    obligingModel,
    tooTall,
    obligingModel,
    obligingModel,
    obligingModel,
    { text: '{"text":"THYME"}' },
    { text: "Sow.\nWater." },
  );
  expect(await run("structured-output")).toBe(
    "A class: text (sun, 4 cm)\nA list: text (sun, 4 cm)\nA number: 4\nIn json mode: THYME\nFrom a parser: [ 'Sow.', 'Water.' ]\n",
  );
  expect(sent(2)).toMatch(/heightCm: .*300/);
  expect(sent(5)).toContain("with the text in capitals");
});

test("thinking", async () => {
  server.script({ thought: "Divide 90 by 60.", text: "In 90 minutes." });
  expect(await run("thinking")).toMatch(
    /^With 0 thoughts shown.*Thought: Divide 90 by 60\..*Review: /s,
  );
  expect(sent(-1)).toContain("**Thinking:** Divide 90 by 60.");
});

test("tools", async () => {
  server.script(
    {
      calls: [
        ["price", { grams: 700 }],
        ["price", { grams: 2000 }],
        ["track", { code: "P17" }],
      ],
    },
    obligingModel,
  );
  expect(await run("tools")).toMatch(
    /^price: 5\nprice: 7\ntrack: In the van\.\nOn a call: .*directly: 56\.7\nOn a prompt: .*On a model: 113\.4\nWith web search: /s,
  );
  expect(server.last.body.tools).toEqual([{ type: "web_search" }]);
});
