import { randomUUID } from "node:crypto";
import { beforeAll, describe, expect, test } from "@jest/globals";
import type { Project } from "../../../test/support/project";
import { openTab, until } from "../../chat/test/support/clients";
import { ADAPTERS, fixtureProject, nestProject, REFUSED, serve } from "./support";

let project: Project;
beforeAll(async () => void (project = await fixtureProject("chat-app")));

const calling = (...calls: string[]) => ({ text: JSON.stringify({ calls }) });
const resultsIn = ({ parts }: any): string[] => parts.at(-1).text.split("|");
/** Over the default limit of either adapter. */
const LONG = "a".repeat(1_500_000);

describe.each(ADAPTERS)("on %s", (ADAPTER) => {
  let api: string;
  beforeAll(async () => void (api = `${await serve(project, { ADAPTER })}/api`));

  const open = (headers: object, path = "chat", options = {}) =>
    openTab(7, `${api}/${path}`, { id: randomUUID(), headers, ...options });
  const send = (method: string, path: string, headers: object, body?: object) =>
    fetch(`${api}/${path}`, {
      method,
      headers: { ...headers, ...(body && { "content-type": "application/json" }) },
      body: body && JSON.stringify(body),
    });
  const load = async (id: string, user: string): Promise<any> =>
    (await send("GET", `chat/${id}`, { user })).json();
  const message = (text: string) => ({
    id: randomUUID(),
    messages: [{ id: "m1", role: "user", parts: [{ type: "text", text }] }],
  });

  test("every route of a chat is served, to its owner alone", async () => {
    const user = randomUUID();
    const tab = open({ user });
    await tab.sendMessage({ text: "Hello." });
    expect(tab.outline()).toEqual(["Read 6."]);
    expect(await load(tab.id, user)).toMatchObject({ title: "Hello." });
    expect(await (await send("GET", "chat?limit=1", { user })).json()).toMatchObject({
      chats: [{ id: tab.id }],
    });
    for (const [method, path] of [
      ["GET", `chat/${tab.id}/stream`],
      ["POST", `chat/${tab.id}/stop`],
      ["DELETE", `chat/${tab.id}`],
    ] as const) {
      expect((await send(method, path, {})).status).toBe(403);
      expect((await send(method, path, { user })).status).toBe(204);
    }
    expect((await send("GET", `chat/${tab.id}`, { user })).status).toBe(404);
  });

  test.each([
    ["the route's guard", {}],
    ["a guard on the agent", { user: "eve", role: "banned" }],
  ])("%s refuses with a 403, and nothing is stored", async (_guard, headers) => {
    const reply = await send("POST", "chat", headers, message("Hello."));
    expect(reply.status).toBe(403);
    expect(await reply.text()).not.toContain("Guard");
    const tab = open(headers);
    await tab.sendMessage({ text: "Hello." });
    expect(tab.status).toBe("error");
    expect(await (await send("GET", "chat", { user: "eve" })).json()).toMatchObject({ chats: [] });
  });

  test.each(["chat", "shops/acme/chat"])(
    "in %s, tools and their guards get each user's own request",
    async (path) => {
      const roles = ["admin", "guest", "guest", "admin", "guest", "admin"];
      const tabs = roles.map((role, n) => open({ user: `u${n}`, tab: `t${n}`, role }, path));
      await Promise.all(tabs.map((tab) => tab.sendMessage(calling("whose", "wipe"))));
      expect(tabs.map((tab) => resultsIn(tab.lastMessage))).toEqual(
        roles.map((role, n) => [
          `u${n} t${n}, u${n} t${n} 127.0.0.1`,
          role === "admin" ? "wiped" : REFUSED,
        ]),
      );
    },
  );

  test.each([
    ["admin", "paid in second second"],
    ["guest", REFUSED],
  ])(
    "an approved call is judged and run with the request that approves: %s",
    async (role, result) => {
      const first = open({ user: "ada", tab: "first", role: "admin" });
      await first.sendMessage(calling("pay"));
      expect(first.outline()).toEqual(["pay approval-requested"]);
      const { messages } = await load(first.id, "ada");
      const second = open({ user: "ada", tab: "second", role }, "chat", { id: first.id, messages });
      await second.decide("pay");
      expect(resultsIn(second.lastMessage)).toEqual([result]);
    },
  );

  test("a reload after Approve leaves the write to finish, with its outcome known", async () => {
    const tab = open({ user: "ben" });
    await tab.sendMessage(calling("refund"));
    const deciding = tab.decide("refund");
    await until(() => JSON.stringify(tab.parts()).includes("begun"));
    await tab.stop();
    await deciding;
    await until(async () => (await load(tab.id, "ben")).status !== "running");
    expect(resultsIn((await load(tab.id, "ben")).messages.at(-1))).toEqual(["refunded"]);
  });

  test("a run goes on as its user after the browser has left", async () => {
    // On new connections, since a socket remembers its address only once that has been read.
    api = `${await serve(project, { ADAPTER })}/api`;
    const outcomes = ["admin", "guest"].map(async (role) => {
      const tab = open({ user: role, tab: "closed", role });
      const text = JSON.stringify({ calls: ["whose", "wipe"], onceGone: role });
      const sending = tab.sendMessage({ text });
      await until(async () => (await send("GET", `chat/${tab.id}`, { user: role })).ok);
      await tab.stop();
      await sending;
      await until(async () => (await load(tab.id, role)).status !== "running");
      return resultsIn((await load(tab.id, role)).messages.at(-1));
    });
    expect(await Promise.all(outcomes)).toEqual([
      ["admin closed, admin closed 127.0.0.1", "wiped"],
      ["guest closed, guest closed 127.0.0.1", REFUSED],
    ]);
  });

  test("the model and the page are told a tool's 404", async () => {
    const tab = open({ user: "ada" });
    await tab.sendMessage(calling("missing"));
    expect(tab.outline()).toEqual(["missing output-error", "There is no such order."]);
  });

  test("a stream, a refusal and a preflight have the CORS headers", async () => {
    const origin = "https://shop.example";
    const replies = [
      await send("POST", "chat", { origin, user: "ada" }, message("Hello.")),
      await send("GET", "chat/none", { origin, user: "ada" }),
      await send("OPTIONS", "chat", { origin, "access-control-request-method": "POST" }),
    ];
    expect(replies.map(({ status }) => status)).toEqual([200, 404, 204]);
    for (const reply of replies) {
      expect(reply.headers.get("access-control-allow-origin")).toBe(origin);
      await reply.text();
    }
  });

  describe("a body", () => {
    test("can have a long history and an image", async () => {
      const tab = open({ user: "ada" });
      const files = [{ type: "file", mediaType: "image/png", url: png(2_000_000) }];
      await tab.sendMessage({ text: "Look.", files });
      expect(tab.error).toBeUndefined();
      await tab.sendMessage({ text: "And now?" });
      expect(tab.outline()).toEqual(["Read 8."]);
    });

    test("is held to the chat's own limit, with a length or without", async () => {
      const body = message(LONG);
      const replies = [
        await send("POST", "shops/acme/chat", { user: "ada" }, body),
        await fetch(`${api}/shops/acme/chat`, {
          method: "POST",
          headers: { user: "ada", "content-type": "application/json" },
          body: new Blob([JSON.stringify(body)]).stream(),
          duplex: "half",
        }),
      ];
      for (const reply of replies)
        expect([reply.status, await reply.text()]).toEqual([
          413,
          expect.stringContaining("larger than 2000 bytes"),
        ]);
    });

    test("is not waited for until the guards have passed", async () => {
      const reply = await fetch(`${api}/chat`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: new ReadableStream({ start: (body) => body.enqueue(Buffer.from("{")) }),
        duplex: "half",
      });
      expect(reply.status).toBe(403);
    });

    test("can be long for a chat of one version", async () => {
      const tab = open({ user: "ada", version: "2" }, "versioned");
      await tab.sendMessage({ text: "a".repeat(150_000) });
      expect(tab.outline()).toEqual(["Read 150000."]);
      expect((await send("GET", "versioned", { user: "ada", version: "3" })).status).toBe(404);
    });

    test.each(["notes", "chat/feedback", "versioned"])(
      "for %s is parsed and limited as before",
      async (path) => {
        const post = (text: string) => send("POST", path, { user: "ada", version: "1" }, { text });
        expect(await (await post("Hi.")).json()).toEqual({ text: "Hi." });
        // Fastify hangs up on such a body, maybe before the client has read why.
        const status = await post(LONG).then(
          (reply) => reply.status,
          () => ADAPTER === "fastify" && 413,
        );
        expect(status).toBe(413);
      },
    );
  });

  test("the controller keeps its other routes", async () => {
    expect(await load("settings", "ada")).toEqual({ theme: "dark" });
  });
});

function png(size: number) {
  const bytes = Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), Buffer.alloc(size)]);
  return `data:image/png;base64,${bytes.toString("base64")}`;
}

test("a method that could not serve a chat is refused where it is declared", async () => {
  const broken = await nestProject({
    "src/main.ts": `import { Body, Req, Res } from "@nestjs/common";
      import { ChatRoutes } from "@toolscope/nestjs";
      try { class A { @ChatRoutes() serve(@Res() a: object, @Body("b") b: string) {} } } catch (error) { console.log(String(error)); }
      try { class B { @ChatRoutes() serve(@Req() a: object) {} } } catch (error) { console.log(String(error)); }`,
  });
  expect(await broken.output("node", ["dist/main.js"])).toMatch(
    /A\.serve has a @Body .*header.*\n.*B\.serve has no @Res\(\)/,
  );
});
