import { beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import type { Project } from "../../../test/support/project";
import { useVendors } from "../../../test/support/vendors";
import {
  ADAPTERS,
  callsInPrompt,
  fixtureProject,
  nestProject,
  postCalls,
  REFUSED,
  serve,
} from "./support";

const server = useVendors();
let project: Project;
let origins: string[];

beforeAll(async () => void (project = await fixtureProject("app")));
beforeEach(() => server.script(callsInPrompt));

const post = (path: string, calls: unknown[] = [], headers = {}, app = 0) =>
  postCalls(`${origins[app]}/${path}`, calls, headers);

describe.each(ADAPTERS)("on %s", (ADAPTER) => {
  beforeAll(async () => {
    origins = (await serve(project, { RELAY_URL: server.origin, ADAPTER })).split(" ");
  });

  test("two applications in one process each use their own provider", async () => {
    const keys = (path: string) =>
      Promise.all([0, 1, 0, 1].map(async (app) => (await post(path, [], {}, app)).text));
    for (const path of ["ask", "bare"])
      expect(await keys(path)).toEqual(
        ["first", "second", "first", "second"].map((key) => `Bearer ${key}`),
      );
    expect((await post("scoped", [], {}, 1)).outcomes[0].text).toBe("Bearer second");
  });

  describe("a request-scoped service", () => {
    const tenants = Array.from({ length: 20 }, (_, index) => `t${index}`);

    test("that a singleton names by its class is made for each request", async () => {
      const replies = await Promise.all(
        tenants.map((tenant) => post("ask", [["whose"], ["whose"]], { tenant })),
      );
      expect(replies.map(({ results }) => results[0].split(" ")[0])).toEqual(tenants);
      for (const { results } of replies) expect(results[1]).toBe(results[0]);
    });

    test("shares its dependencies with the request's controller", async () => {
      const replies = await Promise.all(
        tenants.map((tenant) => post("scoped", [["whose"]], { tenant })),
      );
      for (const [index, { serial, outcomes }] of replies.entries()) {
        const results = [`${tenants[index]} ${serial}`];
        expect(outcomes).toMatchObject([{ results }, { results }]);
      }
    });
  });

  test("only what a call lists is offered, or runs", async () => {
    expect((await post("ask", [["hidden"]])).results).toEqual([
      expect.stringContaining("no tool named"),
    ]);
    expect(server.last.tools.map(({ name }) => name)).not.toContain("hidden");
  });

  test("a class that is not a provider fails before any request", async () => {
    expect((await post("misconfigured")).error).toMatch(
      /UsageError: The class Stranger .*make it a provider/,
    );
    expect(server.exchanges).toEqual([]);
  });

  describe("a guard", () => {
    test.each([
      "below",
      "above",
      "wrappedAbove",
      "wrappedBelow",
      "instance",
      "marked",
      "overridden",
      "whole",
    ])("decides on %s", async (name) => {
      expect((await post("ask", [[name], ["open"]], { role: "user" })).results).toEqual([
        REFUSED,
        "ran",
      ]);
      expect((await post("ask", [[name]], { role: "admin" })).results).toEqual(["ran"]);
    });

    test("of the route also reads a tool's metadata", async () => {
      expect(await post("levelled", [["high"]], { level: 1 })).toMatchObject({
        results: [REFUSED],
        causes: [expect.stringContaining("LevelGuard")],
      });
      expect((await post("levelled", [["high"]], { level: 2 })).results).toEqual(["ran"]);
    });

    test("has the request of an @Sse route that starts its work late", async () => {
      const reply = await fetch(`${origins[0]}/events`, {
        headers: { role: "admin", tenant: "sse" },
      });
      expect(await reply.text()).toContain('"results":["ran","sse ');
    });

    test("that fails tells the app why, and not the model", async () => {
      expect(await post("ask", [["below"]])).toMatchObject({
        results: [REFUSED],
        causes: [expect.stringContaining("SECRET")],
      });
    });

    test("can be request-scoped, give an observable and read the arguments", async () => {
      const calls = ["a", "b"].map((tenant) => ["ofTenant", { tenant }]);
      const replies = await Promise.all(["a", "b"].map((tenant) => post("ask", calls, { tenant })));
      expect(replies.map(({ results }) => results)).toEqual([
        ["a", REFUSED],
        [REFUSED, "b"],
      ]);
    });
  });
});

test("outside a request, a service finds its application, and guards are never skipped", async () => {
  const report = JSON.parse(
    await project.output("node", ["dist/main.js"], { RELAY_URL: server.origin, JOB: "1" }),
  );
  const noRequest = expect.stringMatching(/no request.*ToolscopeService\.run/);
  expect(report).toMatchObject({
    singleton: {
      text: "Bearer second",
      results: ["ran", REFUSED, REFUSED],
      causes: ["undefined", noRequest, noRequest],
    },
    scoped: { error: expect.stringMatching(/Orders is request-scoped.*no request/) },
    withRequest: { results: ["ran", expect.stringMatching(/^job /)] },
    undecided: { error: expect.stringMatching(/several Nest applications/) },
    decided: { text: "Bearer second", results: [expect.stringMatching(/^job /)] },
    bare: { error: expect.stringContaining("NoRegisteredProviderError") },
    afterClose: { text: "Bearer first" },
    errors: ["second", "second"],
  });
});

test.each([
  [
    "@Injectable({ scope: Scope.REQUEST }) class Service { @tool run(job: () => void) {} }",
    "{}",
    /SchemaError: Tool Service\.run/,
  ],
  [
    'class Job { run!: () => void }\n@Injectable() class Service { @call("a/b", { format: Job }) ask() { return llm.ask("a"); } }',
    "{}",
    /SchemaError: Format Job/,
  ],
  [
    "@Injectable() class Service { @tool run(@Body() order: string) {} }",
    "{}",
    /SchemaError: Parameter 1 of the tool Service\.run .*@Body/,
  ],
  ["class Service {}", '{ apiKey: "a" } as never', /has no option "apiKey"/],
  ["class Service {}", '{ providers: [{ scope: "a/" }] } as never', /provider: "openai"/],
])("start-up fails on %s with %s", async (service, options, message) => {
  const broken = await nestProject({
    "src/main.ts": `import { Body, Injectable, Module, Scope } from "@nestjs/common";
      import { NestFactory } from "@nestjs/core";
      import { ToolscopeModule } from "@toolscope/nestjs";
      import { call, llm, tool } from "toolscope";
      ${service}
      @Module({ imports: [ToolscopeModule.forRoot(${options})], providers: [Service] }) class App {}
      void NestFactory.createApplicationContext(App, { logger: false, abortOnError: false });`,
  });
  expect(await broken.run("node", ["dist/main.js"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(message),
  });
});

test.each(["module", "commonjs"])("a %s application starts under tsx", async (type) => {
  const small = await nestProject({
    "package.json": { type },
    "src/main.ts": `import { NestFactory } from "@nestjs/core";
      import { ToolscopeModule, ToolscopeService } from "@toolscope/nestjs";
      void NestFactory.createApplicationContext(ToolscopeModule.forRoot(), { logger: ["error"] })
        .then((app) => console.log(app.get(ToolscopeService).run({}, () => "ran")));`,
  });
  expect(await small.output("tsx", ["src/main.ts"])).toBe("ran\n");
});
