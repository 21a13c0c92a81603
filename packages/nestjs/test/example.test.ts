import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";
import { blocksOf } from "../../../test/support/doc-blocks";
import { environmentFor, obligingModel } from "../../../test/support/obliging-model";
import { ROOT } from "../../../test/support/project";
import { type Exchange, useVendors } from "../../../test/support/vendors";
import { nestProject, serve } from "./support";

const server = useVendors();
let origin: string;

beforeAll(async () => {
  const folder = join(ROOT, "examples/nestjs");
  const project = await nestProject(
    Object.fromEntries(
      readdirSync(folder).map((file) => [`src/${file}`, readFileSync(join(folder, file), "utf8")]),
    ),
  );
  await project.output("toolscope", ["build"]);
  project.remove("src");
  origin = await serve(project, { ...environmentFor(server.origin), PORT: "0" });
});

const post = (path: string, user: string, body: object, signal?: AbortSignal) =>
  fetch(origin + path, {
    method: "POST",
    headers: { authorization: `Bearer ${user}`, "content-type": "application/json" },
    body: JSON.stringify(body),
    signal,
  });
async function read(reply: Promise<Response>) {
  const events = (await (await reply).text())
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return { ...events.at(-1), events, text: events.map(({ text }) => text).join("") };
}
const chat = (user: string) => read(post("/chat", user, { message: "Go." }));
const calling = (name: string, args = {}) =>
  server.script(({ results }) => (results[0] ? { text: results[0] } : { calls: [[name, args]] }));

test("streams each of several users at once their own orders", async () => {
  calling("myOrders");
  const users = ["ada", "ben", "ada", "ben"];
  const replies = await Promise.all(users.map(chat));
  expect(replies.map(({ text }) => JSON.parse(text)[0].owner)).toEqual(users);
  expect(replies[0].events.length).toBeGreaterThan(3);
});

test("pauses a write, which only its own user can approve, and only once", async () => {
  calling("cancelOrder", { id: 1 });
  const denied = await chat("ada");
  expect(
    (await read(post(`/approvals/${denied.approval}`, "ada", { approve: "yes" }))).text,
  ).toContain("denied");

  const { approval, calls } = await chat("ada");
  expect(calls).toEqual([{ name: "cancelOrder", args: { id: 1 } }]);
  const approve = (user: string) => post(`/approvals/${approval}`, user, { approve: true });
  expect((await approve("ben")).status).toBe(404);
  expect((await read(approve("ada"))).text).toBe("Cancelled the kettle.");
  expect((await approve("ada")).status).toBe(404);
});

test("asks nobody about a write that a guard refuses", async () => {
  calling("cancelOrder", { id: 2 });
  expect((await chat("guest")).text).toContain("not authorized");
  expect((await post("/chat", "nobody", { message: "Go." })).status).toBe(403);
});

test.each([0, 4])(
  "a client that leaves after %d events of a later round ends the provider's request",
  async (count) => {
    const client = new AbortController();
    const closed = new Promise((resolve) => {
      server.script({ calls: [["myOrders", {}]] }, ({ reply, frames }: Exchange) => {
        reply.write(frames({ text: "This never ends." }).slice(0, count).join(""));
        void once(reply, "close").then(resolve);
        setTimeout(() => client.abort(), 100);
      });
    });
    await expect(read(post("/chat", "ada", { message: "Go." }, client.signal))).rejects.toThrow(
      /abort/i,
    );
    await closed;
    calling("myOrders");
    expect((await chat("ben")).text).toContain("lamp");
    expect(server.exchanges).toHaveLength(4);
  },
);

test.each(blocksOf("docs/nestjs.md"))("the docs' block %# runs", async (code) => {
  server.script(obligingModel);
  const project = await nestProject({ "package.json": { type: "module" }, "src/main.ts": code });
  expect(await project.output("node", ["dist/main.js"], environmentFor(server.origin))).toContain(
    "An answer.\n",
  );
  expect(server.last.results).toEqual(['["An order of acme"]']);
});
