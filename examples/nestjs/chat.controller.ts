import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import {
  BadRequestException,
  Body,
  Controller,
  Inject,
  Logger,
  NotFoundException,
  Param,
  Post,
  Req,
  Res,
  UseGuards,
} from "@nestjs/common";
import { RequestSignal } from "@toolscope/nestjs";
import { llm } from "toolscope";
import { SignInGuard, type User } from "./auth";
import { AssistantService, OrdersService } from "./services";

@Controller()
@UseGuards(SignInGuard)
export class ChatController {
  /** Saved conversations, by owner and id. Keep these in your database. */
  readonly #paused = new Map<string, string>();

  constructor(@Inject(AssistantService) private readonly assistant: AssistantService) {}

  /** Streams one JSON event on each line. */
  @Post("chat")
  async chat(
    @Req() { user }: { user: User },
    @Body("message") message: unknown,
    @RequestSignal() signal: AbortSignal,
    @Res() response: ServerResponse,
  ): Promise<void> {
    if (typeof message !== "string") throw new BadRequestException("Send { message }.");
    const stream = await this.assistant
      .chat(new llm.Context({ deps: undefined, signal }), message)
      .stream();
    await this.#send(this.#loop(stream, user), response);
  }

  /** Decides on the writes that a conversation is paused at, and streams the rest. */
  @Post("approvals/:id")
  async decide(
    @Req() { user }: { user: User },
    @Param("id") id: string,
    @Body("approve") approve: unknown,
    @RequestSignal() signal: AbortSignal,
    @Res() response: ServerResponse,
  ): Promise<void> {
    const saved = this.#paused.get(`${user.name}/${id}`);
    if (!saved) throw new NotFoundException();
    // Taken out first, so that a second click finds nothing.
    this.#paused.delete(`${user.name}/${id}`);
    const paused = await llm.restore(saved, {
      tools: [OrdersService],
      ctx: new llm.Context({ deps: undefined, signal }),
    });
    const content = await paused.executeTools({ approve: () => approve === true });
    await this.#send(
      this.#loop(await paused.model.resumeStream({ response: paused, content }), user),
      response,
    );
  }

  async *#loop(first: llm.StreamResponse, user: User): AsyncGenerator<object> {
    for (let stream = first; ; stream = await stream.resume(await stream.executeTools())) {
      for await (const text of stream.textStream("")) yield { text };
      if (stream.toolCalls.length === 0) return;
      if (stream.pendingApprovals.length === 0) continue;
      const approval = randomUUID();
      this.#paused.set(`${user.name}/${approval}`, stream.save());
      yield { approval, calls: stream.pendingApprovals.map(({ name, args }) => ({ name, args })) };
      return;
    }
  }

  async #send(events: AsyncGenerator<object>, response: ServerResponse): Promise<void> {
    response.writeHead(200, { "content-type": "application/x-ndjson" });
    const lines = Readable.from(events).map((event: object) => `${JSON.stringify(event)}\n`);
    await pipeline(lines, response).catch((error: Error) =>
      Logger.warn(`The run stopped: ${error.message}`),
    );
  }
}
