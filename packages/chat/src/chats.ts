import { llm } from "toolscope";
import { checkOptions, onAbort, type OptionRule } from "toolscope/integration";
import { ChatError } from "./errors";
import { fromNode, type NodeRequest, type NodeResponse, sendToNode } from "./http/node";
import { type Incoming, type Outgoing, route, type RouteSettings } from "./http/routes";
import { fromWeb, toWeb } from "./http/web";
import type { UserPart } from "./log/form";
import type { ChatKey } from "./log/reading";
import { type Chat, type ChatPage, listChats, toChat } from "./log/views";
import {
  type Agent,
  CHATS_RULES,
  type ChatsOptions,
  HTTP_RULES,
  type HttpOptions,
  LIST_RULES,
  type ListOptions,
  type Owned,
  OWNED_RULES,
  ownerOf,
  RUN_RULES,
  type RunOptions,
} from "./options";
import { ChatRun } from "./runs/chat-run";
import { type ChatDecision, checkDecisions, type Command, userMessage } from "./runs/commands";
import { Runner } from "./runs/runner";
import type { ChatStore } from "./stores/store";

const NO_DEPS = new llm.Context({ deps: undefined });

/** An agent's stored chats, served over HTTP or driven from code. Make one for the whole process. */
export class Chats<Ctx extends llm.Context = llm.Context> {
  readonly #store: ChatStore;
  readonly #runner: Runner;
  readonly #http: RouteSettings;

  constructor(options: ChatsOptions<Ctx>) {
    const { store = null, agent = null } = Object(options) as Partial<ChatsOptions<Ctx>>;
    checkOptions("new Chats()", { ...options, store, agent }, CHATS_RULES);
    const {
      protocol = "ai-sdk",
      basePath = "/api/chat",
      maxBodyBytes = 32 * 1024 * 1024,
    } = options;
    const { leaseMs = 15_000, onError = logError } = options;
    this.#store = options.store;
    this.#http = { protocol, basePath: basePath.replace(/\/$/, ""), maxBodyBytes };
    this.#runner = new Runner(
      { store: options.store, agent: agent as Agent<llm.Context>, leaseMs },
      (error) => void Promise.resolve(error).then(onError).catch(logError),
    );
  }

  /** Answers a web `Request` to any of the chat routes. */
  async handle(request: Request, options: HttpOptions<Ctx>): Promise<Response> {
    return toWeb(await this.#route("chats.handle()", fromWeb(request), options));
  }

  /** Answers a request of node:http, Express or Fastify. It resolves when the response has ended. */
  async pipe(
    request: NodeRequest,
    response: NodeResponse,
    options: HttpOptions<Ctx>,
  ): Promise<void> {
    await sendToNode(await this.#route("chats.pipe()", fromNode(request), options), response);
  }

  /** Adds a user's message to a chat, which it creates if need be, and gives the run that answers it. */
  async send(id: string, message: llm.UserContent, options: RunOptions<Ctx>): Promise<ChatRun> {
    const { content } = llm.messages.user(message);
    if (content.some(({ type }) => type === "tool_output"))
      throw new llm.UsageError("chats.send() was given a tool's output. Use chats.decide().");
    const checked = userMessage({ id: crypto.randomUUID(), content: content as UserPart[] });
    const command: Command = { type: "message", message: checked, ifKnown: "refuse" };
    return this.#run(keyOf("chats.send()", id, options, RUN_RULES), command, options.ctx);
  }

  /** Answers some or all of a chat's `pendingApprovals`, and gives the run that goes on from there. */
  async decide(
    id: string,
    decisions: readonly ChatDecision[],
    options: RunOptions<Ctx>,
  ): Promise<ChatRun> {
    const command: Command = { type: "decide", decisions: checkDecisions(decisions) };
    return this.#run(keyOf("chats.decide()", id, options, RUN_RULES), command, options.ctx);
  }

  /** Gives a chat, or undefined if this owner has none of that id. */
  async load(id: string, options: Owned): Promise<Chat | undefined> {
    try {
      return toChat(await this.#runner.view(keyOf("chats.load()", id, options)));
    } catch (error) {
      if (error instanceof ChatError) return undefined;
      throw error;
    }
  }

  /** Gives a page of an owner's chats, the latest first. */
  async list(options: ListOptions): Promise<ChatPage> {
    checkOptions("chats.list()", options, LIST_RULES);
    return listChats(this.#store, ownerOf(options), options);
  }

  /** Stops a chat's run, in whichever process it is, and resolves once it has stopped. */
  async stop(id: string, options: Owned): Promise<void> {
    return this.#runner.stop(keyOf("chats.stop()", id, options));
  }

  /** Stops a chat's run, and deletes the chat. */
  async delete(id: string, options: Owned): Promise<void> {
    return this.#runner.delete(keyOf("chats.delete()", id, options));
  }

  /** For a shutdown: stops this process's runs, refuses new ones, and resolves once all is stored. */
  close(): Promise<void> {
    return this.#runner.close();
  }

  #route(subject: string, incoming: Incoming, options: HttpOptions<Ctx>): Promise<Outgoing> {
    checkOptions(subject, options, HTTP_RULES);
    const { ctx = NO_DEPS, protocol = this.#http.protocol } = options;
    const sender = { owner: ownerOf(options), ctx };
    return route(this.#runner, { ...this.#http, protocol }, incoming, sender);
  }

  async #run(key: ChatKey, command: Command, ctx: llm.Context = NO_DEPS): Promise<ChatRun> {
    const { signal } = ctx;
    if (signal.aborted) throw new llm.AbortError(signal);
    const live = await this.#runner.start(key, command, ctx);
    const stopWaiting = onAbort(signal, () => live.stop());
    void live.stored.then(stopWaiting);
    try {
      return new ChatRun(await live.started, live);
    } catch (error) {
      await live.stored;
      throw error;
    }
  }
}

function keyOf(
  subject: string,
  id: string,
  options: Owned,
  rules: Record<string, OptionRule> = OWNED_RULES,
): ChatKey {
  checkOptions(subject, options, rules);
  return { id, owner: ownerOf(options) };
}

function logError(error: unknown): void {
  console.error("toolscope: a chat has failed.", error);
}
