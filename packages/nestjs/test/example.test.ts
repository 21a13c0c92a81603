import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";
import { blocksOf } from "../../../test/support/doc-blocks";
import { environmentFor, obligingModel } from "../../../test/support/obliging-model";
import { ROOT } from "../../../test/support/project";
import { useVendors } from "../../../test/support/vendors";
import { openTab } from "../../chat/test/support/clients";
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

async function chat(user: string) {
  const headers = { authorization: `Bearer ${user}` };
  const tab = openTab(7, `${origin}/api/chat`, { id: randomUUID(), headers });
  await tab.sendMessage({ text: "Go." });
  return tab;
}
const answerIn = (tab: any): string => tab.outline().at(-1);
const calling = (name: string, args = {}) =>
  server.script(({ results }) => (results[0] ? { text: results[0] } : { calls: [[name, args]] }));

test("streams each of several users at once their own orders", async () => {
  calling("myOrders");
  const users = ["ada", "ben", "ada", "ben"];
  const tabs = await Promise.all(users.map(chat));
  expect(tabs.map((tab) => JSON.parse(answerIn(tab))[0].owner)).toEqual(users);
});

test.each([
  ["ada", false, "denied"],
  ["ada", true, "Cancelled the kettle."],
  ["ben", true, "The user has no such order."],
])("pauses a write until %s has decided: %s", async (user, isApproved, answer) => {
  calling("cancelOrder", { id: 1 });
  const tab = await chat(user);
  expect(tab.outline()).toEqual(["cancelOrder approval-requested"]);
  await tab.decide("cancelOrder", isApproved);
  expect(answerIn(tab)).toContain(answer);
});

test("asks nobody about a write that a guard refuses", async () => {
  calling("cancelOrder", { id: 2 });
  expect(answerIn(await chat("guest"))).toContain("not authorized");
  expect((await chat("nobody")).error.message).toContain("Forbidden");
});

test("answers the request that its comment shows", async () => {
  calling("myOrders");
  const reply = await fetch(`${origin}/api/chat`, {
    method: "POST",
    headers: { authorization: "Bearer ada", "content-type": "application/json" },
    body: /--json '(.*)'/.exec(readFileSync(join(ROOT, "examples/nestjs/main.ts"), "utf8"))![1],
  });
  expect(await reply.text()).toContain("kettle");
});

const [first, ...others] = blocksOf("docs/nestjs.md");
async function run(code: string) {
  server.script(obligingModel);
  const project = await nestProject({ "package.json": { type: "module" }, "src/main.ts": code });
  return project.output("node", ["dist/main.js"], environmentFor(server.origin));
}

test("the docs' first block runs a request's own tool", async () => {
  expect(await run(first!)).toContain("An answer.\n");
  expect(server.last.results).toEqual(['["An order of acme"]']);
});

test.each(others)("the docs' later block %# prints what it says", async (code) => {
  const promised = [...code.matchAll(/\/\/ Prints: (.*)/g)].map(([, line]) => `${line}\n`);
  expect(promised).not.toEqual([]);
  expect(await run(code)).toContain(promised.join(""));
});
