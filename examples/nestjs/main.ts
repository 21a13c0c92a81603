// A chat service with a streaming endpoint and an approval endpoint. It needs OPENAI_API_KEY.
//   curl -N localhost:3000/chat -H "authorization: Bearer ada" --json '{"message":"Cancel my kettle."}'
//   curl -N localhost:3000/approvals/<id> -H "authorization: Bearer ada" --json '{"approve":true}'
import { Logger, Module } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { ToolscopeModule } from "@toolscope/nestjs";
import { CurrentUser } from "./auth";
import { ChatController } from "./chat.controller";
import { AssistantService, OrdersService } from "./services";

@Module({
  imports: [
    ToolscopeModule.forRoot({
      middleware: [{ onToolError: (error) => Logger.warn(error.message) }],
    }),
  ],
  controllers: [ChatController],
  providers: [AssistantService, OrdersService, CurrentUser],
})
class AppModule {}

async function main(): Promise<void> {
  const app = await NestFactory.create(AppModule, { logger: ["warn", "error"] });
  await app.listen(process.env.PORT ?? 3000, "127.0.0.1");
  console.log(await app.getUrl());
}

void main();
