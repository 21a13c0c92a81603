import { beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import type { Project } from "../../../test/support/project";
import { useVendors } from "../../../test/support/vendors";
import { ADAPTERS, callsInPrompt, fixtureProject, postCalls, REFUSED, serve } from "./support";

const server = useVendors();
let project: Project;
let origin: string;

beforeAll(async () => void (project = await fixtureProject("policy-app")));
beforeEach(() => server.script(callsInPrompt));

let count = 0;
/** The application lets each user make three requests. */
const newUser = (role: string) => `${role}${++count}`;
const post = (path: string, user: string, calls: unknown[] = [], headers = {}) =>
  postCalls(`${origin}/${path}`, calls, { user, ...headers });
const NO_REQUEST = expect.stringMatching(/no request.*@RequestSignal.*ToolscopeService\.run/);

describe.each(ADAPTERS)("on %s", (ADAPTER) => {
  beforeAll(async () => {
    origin = await serve(project, { RELAY_URL: server.origin, ADAPTER });
  });

  describe("behind a shared queue", () => {
    async function crowd(path: string, name = "salaries") {
      const users = ["admin", "guest", "guest", "admin"].map(newUser);
      return { users, replies: await Promise.all(users.map((user) => post(path, user, [[name]]))) };
    }

    test.each([
      ...["signal", "context", "run", "model", "later", "restored"].map((way) => [
        `queued/${way}`,
        "salaries",
      ]),
      ["scoped", "salaries"],
      ["queued/signal", "delegate"],
    ])("%s runs %s as the user who asked", async (path, name) => {
      const { users, replies } = await crowd(path, name);
      expect(replies.map(({ results }) => results[0])).toEqual([
        `read as ${users[0]}`,
        REFUSED,
        REFUSED,
        `read as ${users[3]}`,
      ]);
    });

    test.each(["ambient", "unrelated", "around"])(
      "a call with %s context has no request",
      async (way) => {
        const { replies } = await crowd(`queued/${way}`);
        expect(replies).toEqual(Array(4).fill({ results: [REFUSED], causes: [NO_REQUEST] }));
      },
    );
  });

  test.each(["above", "below", "role", "whole"])(
    "a guard on a @call (%s) guards it, and its body",
    async (name) => {
      const ask = (role: string, headers?: object) =>
        post(`call/${name}`, newUser(role), [], headers);
      expect(await ask("guest")).toEqual({
        error: expect.stringContaining("Forbidden"),
        bodies: 0,
      });
      expect(await ask("admin", { bare: "yes" })).toEqual({ error: NO_REQUEST, bodies: 0 });
      expect(server.exchanges).toEqual([]);
      expect(await ask("admin")).toMatchObject({ results: [], bodies: 1 });
    },
  );

  test("a @call that is a route is guarded by Nest itself", async () => {
    expect(await post("route", newUser("guest"))).toMatchObject({ statusCode: 403 });
    expect(await post("route", newUser("admin"))).toMatchObject({ format: "toolscope.response" });
  });

  test("a decorated parameter is filled from the request, and never offered", async () => {
    const user = newUser("guest");
    const calls = [{ limit: 2 }, { limit: 2, user: "ben" }].map((args) => ["orders", args]);
    expect((await post("streamed", user, calls, { tenant: "acme" })).results).toEqual([
      `2 orders of ${user} at acme`,
      expect.stringContaining("user: is not declared"),
    ]);
    const { parameters } = server.last.body.tools.find(
      (each: any) => each.function.name === "orders",
    ).function;
    expect(Object.keys(parameters.properties)).toEqual(["limit"]);
  });

  test("guards that count or write headers neither deny tools nor count them", async () => {
    const user = newUser("admin");
    const calls = [...Array.from({ length: 7 }, () => ["wipe"]), ["pay"]];
    for (let request = 0; request < 3; request++)
      expect((await post("streamed", user, calls)).results).toEqual([
        ...Array(7).fill("wiped"),
        "paid",
      ]);
    expect(await post("streamed", user)).toMatchObject({ statusCode: 403 });
  });

  test("a tool's own @Throttle counts its calls", async () => {
    const { results } = await post("streamed", newUser("guest"), [
      ["search"],
      ["search"],
      ["search"],
    ]);
    expect(results).toEqual(["found", "found", expect.stringContaining("Too Many Requests")]);
  });

  test("a guard that checks the route's parameter does not clear another value of it", async () => {
    const user = newUser("guest");
    const calls = [user, "admin"].map((owner) => ["profile", { owner }]);
    expect(await post(`users/${user}`, user, calls)).toMatchObject({
      results: [`profile of ${user}`, REFUSED],
      causes: ["undefined", expect.stringMatching(/OwnerGuard checked the route's params\.owner/)],
    });
  });

  test("a shared conversation runs as the user whose context goes on with it", async () => {
    const results = [];
    for (const role of ["admin", "guest", "admin"])
      results.push(...(await post("room", newUser(role), [["wipe"]])).results);
    expect(results).toEqual(["wiped", REFUSED, "wiped"]);
  });

  test.each([
    ["admin", "paid"],
    ["guest", REFUSED],
  ])("a paused sub-agent goes on as the %s who takes it over", async (role, result) => {
    await post("handover", newUser("admin"), [["clerk", { prompt: '[["pay"]]' }]]);
    expect(await post("handover", newUser(role))).toEqual({ results: [result] });
  });
});

test("with no request, a marked tool is refused wherever it is offered from", async () => {
  const env = { RELAY_URL: server.origin, JOB: "1" };
  const refused = { results: [REFUSED, REFUSED], causes: [NO_REQUEST, NO_REQUEST] };
  expect(JSON.parse(await project.output("node", ["dist/main.js"], env))).toMatchObject({
    bare: refused,
    afterRun: refused,
    restoredBare: refused,
    madeByHand: { results: [REFUSED, REFUSED] },
    restored: { error: expect.stringMatching(/RestoreError.*ToolscopeService\.run/) },
    restoredInRun: { results: ["wiped", "1 orders of admin at undefined"] },
  });
});
