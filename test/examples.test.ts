import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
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

describe("the support desk", () => {
  const project = new Project({});
  const desk = (args: string[], input = "") =>
    project.output("tsx", [join(ROOT, "examples/support-desk/main.ts"), ...args], {}, input);

  test("pauses a large refund, which a second process approves, and pays it once", async () => {
    expect(await desk(["ask", "Refund my espresso machine"])).toMatch(
      /Paused for approval.*Refunds paid: \[\]/s,
    );
    const paused = project.read(".support-desk/paused.json");
    expect(await desk(["review"], "Out of warranty.\n")).toMatch(
      /denied: Out of warranty\..*Refunds paid: \[\]/s,
    );

    for (const _process of ["first", "second"]) {
      project.write({ ".support-desk/paused.json": paused });
      expect(await desk(["review"], "y\n")).toMatch(
        /\{"orderId":1,"amount":240\}.*Refunded 240.*paid: \[\{"order_id":1,"amount":240\}\]/s,
      );
    }
  });

  test("pays a small refund at once, but not on another customer's order or past the total", async () => {
    expect(await desk(["ask", "Refund 150 on order 3"])).toMatch(/not authorized/);
    expect(await desk(["ask", "Refund 13 on order 2"])).toMatch(/more than is left/);
    expect(await desk(["ask", "Refund my mug"])).toMatch(/Refunded 12 euros on order 2/);
  });

  test("treats SQL in a question as text", async () => {
    expect(await desk(["ask", "x') > 0 or true --"])).toMatch(/no such order/);
  });

  test("reads pages from allowed hosts only, redirects included", async () => {
    let offListHits = 0;
    const listen = async (handler: RequestListener) => {
      const site = createServer(handler);
      await once(site.listen(0, "127.0.0.1"), "listening");
      return { site, host: `127.0.0.1:${(site.address() as AddressInfo).port}` };
    };
    const offList = await listen((_request, reply) => reply.end(`hit ${++offListHits}`));
    const allowed = await listen((request, reply) =>
      request.url === "/away"
        ? reply.writeHead(302, { location: `http://${offList.host}/` }).end()
        : reply.end("Returns take 30 days."),
    );
    const read = (url: string) => desk(["ask", `Read ${url}`, "--allow-host", allowed.host]);
    try {
      expect(await read(`http://${allowed.host}/returns`)).toMatch(/Returns take 30 days/);
      expect(await read(`http://${allowed.host}@${offList.host}/`)).toMatch(/not authorized/);
      expect(await read(`http://${allowed.host}/away`)).toMatch(/"readPage" failed/);
      expect(offListHits).toBe(0);
    } finally {
      for (const { site } of [allowed, offList]) site.close();
    }
  });
});
