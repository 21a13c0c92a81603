import { expect, test } from "@jest/globals";
import { llm, tool } from "toolscope";
import { calls, MODEL, says, useChatServer } from "../../../test/support/chat-server";

const server = useChatServer();

interface Folder {
  name: string;
  /** The one above. */
  parent?: Folder;
}

class Files {
  @tool find(query: string, limit = 5, note: string | null = null, order: "new" | "old" = "new") {
    return { query, limit, note, order };
  }
  @tool move(to: Folder) {
    return to;
  }
  @tool link(/** Where to. @format uri @minLength 12 */ target: string) {
    return target;
  }
  @tool patch(changes: { name?: string; parent?: Folder | null }) {}
  @tool({ strict: true }) mustPatch(name?: string | null) {}
  @tool tag(labels: Record<string, string>) {}
  @tool({ strict: true }) mustTag(labels: Record<string, string>) {}
  @tool({ strict: true }) mustFind(query?: string) {}
  @tool({ strict: false }) loose(query?: string) {}
}

type Name = Parameters<typeof llm.toolsOf<Files>>[1];
const offer = (name: Name) =>
  new llm.Model(MODEL).call("Go.", { tools: llm.toolsOf(new Files(), name) });
const sent = async (name: Name) => (await offer(name)) && server.last.tools[0].function;

test("unset: optional parameters are required and nullable on the wire, and defaults still apply", async () => {
  server.script(
    calls(["find", { query: "a", limit: null, note: null, order: null }]),
    says("Done."),
  );
  await (await offer("find")).runTools();
  expect(server.last.tools[0].function).toMatchObject({ strict: true });
  expect(server.last.tools[0].function.parameters).toEqual({
    type: "object",
    properties: {
      query: { type: "string" },
      limit: { type: ["number", "null"], default: 5 },
      note: { type: ["string", "null"], default: null },
      order: {
        anyOf: [{ type: "string", enum: ["new", "old"] }, { type: "null" }],
        default: "new",
      },
    },
    required: ["query", "limit", "note", "order"],
    additionalProperties: false,
  });
  expect(server.results).toEqual(['{"query":"a","limit":5,"note":null,"order":"new"}']);
});

test("unset: recursion is strict, and nested nulls mean absent", async () => {
  server.script(
    calls(["move", { to: { name: "a", parent: { name: "b", parent: null } } }]),
    says("Done."),
  );
  await (await offer("move")).runTools();
  expect(server.last.tools[0].function.strict).toBe(true);
  expect(server.results).toEqual(['{"name":"a","parent":{"name":"b"}}']);
});

test("unset: a constraint that strict mode lacks moves into the description, and is enforced here", async () => {
  server.script(calls(["link", { target: "a:b" }]), says("Done."));
  await (await offer("link")).runTools();
  expect(server.last.tools[0].function.parameters.properties.target).toEqual({
    type: "string",
    description: 'Where to. (format: "uri", minLength: 12)',
  });
  expect(server.results[0]).toMatch(/target: String is too short/);
});

test("unset: a schema outside the strict subset is sent as it is", async () => {
  expect(await sent("tag")).toMatchObject({
    strict: false,
    parameters: {
      properties: { labels: { type: "object", additionalProperties: { type: "string" } } },
    },
  });
});

test("true: strict, or an error before any request", async () => {
  const error = await offer("mustTag").catch((thrown) => thrown);
  expect(error).toBeInstanceOf(llm.FeatureNotSupportedError);
  expect(error.message).toMatch(
    /"mustTag".*labels is an object with free keys.*remove strict: true/,
  );
  expect(server.requests).toEqual([]);
  expect((await sent("mustFind")).strict).toBe(true);
});

test("false: never", async () => {
  expect(await sent("loose")).toMatchObject({ strict: false, parameters: { required: [] } });
});

test("a provider with no strict mode gets no flag, and refuses strict: true", async () => {
  llm.registerProvider("openai:completions", {
    scope: "mock/",
    baseUrl: server.baseUrl,
    supportsStrict: false,
  });
  expect(await sent("find")).not.toHaveProperty("strict");
  await expect(offer("mustFind")).rejects.toThrow(llm.FeatureNotSupportedError);
});

test("unset: a tool is not strict where the model could only leave a field alone by clearing it", async () => {
  server.script(says("Done."));
  const { strict, parameters } = await sent("patch");
  expect(strict).toBeFalsy();
  expect(parameters.properties.changes.required).toBeUndefined();
  expect(llm.strictObstacles(parameters)).toMatchObject({
    openai: expect.stringContaining("changes.parent may be left out or null"),
    google: null,
  });
  expect(await sent("mustPatch")).toMatchObject({ strict: true });
});
