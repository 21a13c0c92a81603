import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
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
    const { stdout } = await start(["--model", "openai/gpt-5-mini", "Root of 81?"], env);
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
