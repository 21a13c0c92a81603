import { Controller, Inject, Injectable, Req, Res, UseGuards } from "@nestjs/common";
import { Chats, memoryStore, type NodeRequest, type NodeResponse } from "@toolscope/chat";
import { ChatRoutes, RequestSignal } from "@toolscope/nestjs";
import { llm } from "toolscope";
import { SignInGuard, type User } from "./auth";
import { AssistantService } from "./services";

@Injectable()
export class ShopChats extends Chats {
  constructor(@Inject(AssistantService) assistant: AssistantService) {
    // With postgresStore(db), chats and their waiting approvals outlive the process.
    super({ store: memoryStore(), agent: (ctx, message) => assistant.chat(ctx, message) });
  }

  onModuleDestroy(): Promise<void> {
    return this.close();
  }
}

@Controller("api/chat")
@UseGuards(SignInGuard)
export class ChatController {
  constructor(@Inject(ShopChats) private readonly chats: ShopChats) {}

  @ChatRoutes()
  serve(
    @Req() request: NodeRequest & { user: User },
    @Res() response: NodeResponse,
    @RequestSignal() signal: AbortSignal,
  ): Promise<void> {
    // The signal only tells guards and tools whose request this is. A run outlives its request.
    const ctx = new llm.Context({ deps: undefined, signal });
    return this.chats.pipe(request, response, { owner: request.user.name, ctx });
  }
}
