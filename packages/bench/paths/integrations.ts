import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Module, Scope, UseGuards } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { context, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { TracerProvider } from "@opentelemetry/sdk-trace";
import { streamableHttpClient, streamableHttpHandler } from "@toolscope/mcp";
import { ToolscopeModule, ToolscopeService } from "@toolscope/nestjs";
import { instrumentLlm } from "@toolscope/otel";

import { type Loop, loopOf, type Ports } from "./loop.js";
import { Shop } from "./service.js";

type Work = () => Promise<unknown>;

@UseGuards({ canActivate: () => true })
class GuardedShop extends Shop {}

@Module({
  imports: [ToolscopeModule.forRoot()],
  providers: [{ provide: GuardedShop, useClass: GuardedShop, scope: Scope.REQUEST }],
})
class App {}

export async function inNest(ports: Ports, loop: Loop): Promise<Work> {
  const toolscope = (await NestFactory.createApplicationContext(App, { logger: ["error"] })).get(
    ToolscopeService,
  );
  const work = loopOf(ports, { ...loop, tools: [GuardedShop] });
  return () => toolscope.run({ request: {} }, work);
}

export async function overMcp(ports: Ports, loop: Loop): Promise<Work> {
  const server = createServer(await streamableHttpHandler(new Shop())).listen(0, "127.0.0.1");
  await once(server, "listening");
  const client = await streamableHttpClient(
    `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
  );
  return loopOf(ports, { ...loop, tools: await client.listTools() });
}

export function traced(ports: Ports, loop: Loop): Work {
  context.setGlobalContextManager(new AsyncLocalStorageContextManager());
  trace.setGlobalTracerProvider(new TracerProvider());
  instrumentLlm();
  return loopOf(ports, loop);
}
