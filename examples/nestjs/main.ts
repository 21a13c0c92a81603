// A chat service for the AI SDK's useChat(), with sign-in, roles and approvals. It needs OPENAI_API_KEY.
//   curl -N localhost:3000/api/chat -H "authorization: Bearer ada" \
//     --json '{"id":"c1","messages":[{"id":"m1","role":"user","parts":[{"type":"text","text":"What have I ordered?"}]}]}'
import { Logger, Module } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { ToolscopeModule } from "@toolscope/nestjs";
import { CurrentUser } from "./auth";
import { ChatController, ShopChats } from "./chat.controller";
import { AssistantService, OrdersService } from "./services";

@Module({
  imports: [
    ToolscopeModule.forRoot({
      middleware: [{ onToolError: (error) => Logger.warn(error.message) }],
    }),
  ],
  controllers: [ChatController],
  providers: [ShopChats, AssistantService, OrdersService, CurrentUser],
})
class AppModule {}

async function main(): Promise<void> {
  const app = await NestFactory.create(AppModule, { logger: ["warn", "error"] });
  app.enableShutdownHooks();
  await app.listen(process.env.PORT ?? 3000, "127.0.0.1");
  console.log(await app.getUrl());
}

void main();
