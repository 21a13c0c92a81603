import { describe, expect, test } from "@jest/globals";
import { environmentFor } from "../../../test/support/obliging-model";
import { useVendors } from "../../../test/support/vendors";
import { fixtureProject, isInstalled, nestProject } from "./support";

const server = useVendors();

test("a scripted provider answers all the calls of its application, at once", async () => {
  const project = await fixtureProject("scripted-app");
  const env = environmentFor(server.origin);
  expect(JSON.parse(await project.output("node", ["dist/main.js", "scripts"], env))).toEqual({
    texts: ["At last.", "The other.", "The other."],
    asked: ["openai/gpt-5-mini", "openai/gpt-5-mini", "anthropic/a", "anthropic/a", "relay/b"],
    outside: "openai",
    scoped: expect.stringMatching(/UsageError: A scripted model .* takes no "scope"/),
  });
  expect(server.exchanges).toEqual([]);
});

(isInstalled("@nestjs/testing") ? describe : describe.skip)("with @nestjs/testing", () => {
  test("a testing module overrides the providers, keeps the middleware, and serves a long chat", async () => {
    const project = await nestProject({
      "package.json": { type: "module" },
      "src/main.ts": `import { Controller, Module, Req, Res } from "@nestjs/common";
        import { FastifyAdapter } from "@nestjs/platform-fastify";
        import { Test } from "@nestjs/testing";
        import { Chats, memoryStore } from "@toolscope/chat";
        import { ChatRoutes, TOOLSCOPE_PROVIDERS, ToolscopeModule } from "@toolscope/nestjs";
        import { llm } from "toolscope";
        import { scriptedModel } from "toolscope/testing";

        const help = llm.call("openai/gpt-5-mini", (message: llm.UserContent) => message);
        @Controller("api/chat") class Chat {
          readonly chats = new Chats({ store: memoryStore(), agent: (_ctx, message) => help(message) });
          @ChatRoutes() serve(@Req() request: any, @Res() response: any) {
            return this.chats.pipe(request, response, { owner: "ada" });
          }
        }
        const toolscope = ToolscopeModule.forRoot({
          providers: [{ provider: "openai" }],
          middleware: [{ onToolError: () => console.log("Noted.") }],
        });
        @Module({ imports: [toolscope], controllers: [Chat] }) class AppModule {}

        for (const adapter of [undefined, new FastifyAdapter()]) {
          const module = await Test.createTestingModule({ imports: [AppModule] })
            .overrideProvider(TOOLSCOPE_PROVIDERS)
            .useValue([{ provider: scriptedModel([{ toolCalls: [{ name: "none" }] }, { text: ["Scripted."] }]) }])
            .compile();
          const app = adapter ? module.createNestApplication(adapter) : module.createNestApplication();
          await app.listen(0, "127.0.0.1");
          const messages = [{ id: "m1", role: "user", parts: [{ type: "text", text: "Hi." }] }];
          const reply = await fetch(await app.getUrl() + "/api/chat", {
            method: "POST",
            headers: { "content-type": "application/json" },
            body: JSON.stringify({ id: "c1", messages, padding: "a".repeat(2e6) }),
          });
          console.log((await reply.text()).includes("Scripted."));
          await app.close();
        }`,
    });
    expect(await project.output("node", ["dist/main.js"], environmentFor(server.origin))).toBe(
      "Noted.\ntrue\n".repeat(2),
    );
    expect(server.exchanges).toEqual([]);
  });
});
