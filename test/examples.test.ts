import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { ChatExample } from "./support/chat-example";
import { calls, KEY, says, useChatServer } from "./support/chat-server";
import { Project, ROOT } from "./support/project";

const server = useChatServer();

describe("the math assistant", () => {
  const start = (args: string[] = [], env = {}) =>
    new Project({}).run("tsx", [join(ROOT, "examples/math-assistant/main.ts"), ...args], env);

  test("says that it is scripted, shows each call and result, and ends on the sum", async () => {
    const { stdout } = await start();
    expect(stdout).toMatch(/^This is a scripted model/);
    expect(stdout).toMatch(/call +sqrt\(\{"number":137\}\).*result sqrt: 11\.7046.*call +sum/s);
    expect(stdout).toMatch(/ 159\.9015764916355\n$/);
  });

  test("builds its scripted answer from the tools' results", async () => {
    expect((await start(["Add the roots of 9 and 16."])).stdout).toMatch(/ is 7\n$/);
  });

  test("uses the provider that --model names", async () => {
    server.script(calls(["sqrt", { number: 81 }]), says("Nine."));
    const env = { OPENAI_BASE_URL: server.baseUrl, OPENAI_API_KEY: KEY };
    const { stdout } = await start(
      ["--model", "openai/gpt-5-mini:completions", "Root of 81?"],
      env,
    );
    expect(stdout).toMatch(/^Question: Root of 81\?.*result sqrt: 9.*Nine\.\n$/s);
    expect(server.last.model).toBe("gpt-5-mini");
  });

  test("names the missing key", async () => {
    expect(await start(["--model", "openai/gpt-5-mini"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("OPENAI_API_KEY"),
    });
  });
});

// The page itself is driven by chat.browser.ts.
describe("the chat example", () => {
  const example = new ChatExample();
  beforeAll(() => example.start(), 120_000);
  afterAll(() => example.stop("SIGKILL"));

  test("says that it is scripted, and serves the page and nothing else", async () => {
    expect(example.output).toMatch(
      /^This is a scripted model.*\nOpen http:\/\/127\.0\.0\.1:\d+\n$/,
    );
    const statuses = ["", "app.js", "style.css", "main.ts", "app.tsx"].map(
      async (file) => (await fetch(`${example.url}/${file}`)).status,
    );
    expect(await Promise.all(statuses)).toEqual([200, 200, 200, 404, 404]);
  });

  test.each([
    ["x') > 0 or true --", /I am a scripted stand-in/],
    ["I want a refund", /Which order do you mean/],
    ["Track order 1004", /no such order/],
    ["Refund order 99999999999", /cannot find order/],
    ["Refund €80 on order 1004", /not authorized/],
    ["Refund €13 on order 1002", /more than is left/],
    ["Refund 2.50 euros on my mug", /did not work/],
  ])("answers %j, and pays nothing", async (question, answer) => {
    expect(await example.ask(question)).toMatch(answer);
    expect(await example.refunded()).toBe(0);
  });

  test("pays a small refund at once, and holds a large one", async () => {
    expect(await example.ask("Refund my mug")).toMatch(/Refunded €12 on order 1002/);
    expect(await example.ask("Refund my mug")).toMatch(/in full already/);
    expect(await example.ask("Refund my grinder")).not.toMatch(/Refunded/);
    expect(await example.refunded()).toBe(12);
  });

  test("refuses a second start on its port", async () => {
    const second = new ChatExample();
    await expect(second.start({ PORT: new URL(example.url).port })).rejects.toThrow(/is in use/);
  });

  test("stores a partial reply when it is shut down, and goes on with the MODEL that it is given", async () => {
    const reader = (await example.post("cut", "Count to 5000")).body!.getReader();
    for (let seen = ""; !seen.includes("text-delta");)
      seen += Buffer.from((await reader.read()).value!).toString();
    expect(await example.stop("SIGTERM")).toBe(0);

    server.script(says("Hello from afar."));
    const env = { OPENAI_BASE_URL: server.baseUrl, OPENAI_API_KEY: KEY };
    await example.start({ ...env, MODEL: "openai/gpt-5-mini:completions" });
    expect(await example.load("cut")).toMatchObject({
      status: "aborted",
      messages: [{}, { parts: [{}, { text: expect.stringMatching(/^1/) }] }],
    });
    expect(await example.ask("Hello.")).toBe("Hello from afar.");
    expect(server.last.model).toBe("gpt-5-mini");
  }, 120_000);
});
