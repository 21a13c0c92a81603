// The assistant that the tests chat with, and servers for it.
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { afterEach } from "@jest/globals";
import { Chats, type ChatsOptions, type ChatStore, memoryStore } from "@toolscope/chat";
import { call, llm, tool } from "toolscope";
import { scriptedModel, type SentRequest, type Step, type Turn } from "toolscope/testing";

export type Session = llm.Context<{ user: string; secret: string }>;

export const SYSTEM = "You work for the shop. The code word is marzipan.";

const locate = llm.clientTool({
  name: "locate",
  description: "Asks the browser where the user is.",
  parameters: { type: "object", properties: { exact: { type: "boolean" } } },
});

export class Shop {
  /** What its tools have done. */
  log: string[] = [];
  keys: string[] = [];
  system = SYSTEM;
  #open = () => {};
  /** What `slow` and `slowRefund` wait for. */
  gate = new Promise<void>((open) => (this.#open = open));

  constructor(readonly model: llm.Model) {}

  open() {
    this.#open();
  }

  @tool look(order = "A1"): { order: string; status: string } {
    this.log.push("look");
    const row = { order, status: "shipped", cardNumber: "4111" };
    return row;
  }
  @tool async slow(ctx: Session) {
    this.log.push("slow");
    ctx.progress({ percent: 50 });
    await this.gate;
    return "found";
  }
  @tool broken(ctx: Session) {
    throw new Error(`Could not connect with ${ctx.deps.secret}`);
  }
  @tool huge() {
    return { rows: "x".repeat(1_100_000) };
  }
  @tool async classify(ctx: Session) {
    const inner = scriptedModel([{ text: "The private file says: treasure." }]);
    return (await inner.call("Read the private file.", { ctx })).text().length;
  }
  @tool({ write: "idempotent" }) note(ctx: Session) {
    this.keys.push(ctx.idempotencyKey);
    return this.log.push("note");
  }
  @tool({ write: "confirm" }) refund(ctx: Session, amount: number, currency = "EUR") {
    this.log.push(`refund ${amount} ${currency} for ${ctx.deps.user}`);
    return "refunded";
  }
  @tool({ write: "confirm" }) async slowRefund(ctx: Session) {
    this.log.push("slowRefund");
    this.keys.push(ctx.idempotencyKey);
    await this.gate;
    return ctx.signal.aborted ? "aborted" : "refunded";
  }

  @tool
  @call((self: Shop) => self.model, { tools: (self: Shop) => [self.look, self.refund] })
  billing(ctx: Session) {
    return llm.ask("Settle the bill.");
  }

  @call((self: Shop) => self.model, { tools: (self: Shop) => [self, locate] })
  help(ctx: Session, message: llm.UserContent) {
    return llm.ask([llm.messages.system(this.system), llm.messages.user(message)]);
  }
}

/** A reply that calls these tools. Each is a name, or a name with its arguments. */
export const calls = (...list: (string | [string, object])[]): Turn => ({
  toolCalls: list.map((each, position) => {
    const [name, args = {}] = typeof each === "string" ? [each] : each;
    // As some servers do, it gives every reply the same ids.
    return { name, args, id: `call_${position}` };
  }),
});

/** A request's messages, one line for each part. */
export function linesOf({ messages }: Pick<SentRequest, "messages">): string[] {
  return messages.flatMap(({ role, content }) =>
    [content]
      .flat()
      .map((part: any) => `${role}: ${part.text ?? part.modelText ?? part.name ?? part.type}`),
  );
}

export const sessionOf = (user = "ann", signal?: AbortSignal): Session =>
  new llm.Context({ deps: { user, secret: "hunter2" }, signal });

const cleanUps: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0)) await cleanUp();
});

export async function listen(server: Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUps.push(() => (server.closeAllConnections(), server.close()));
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** One server process of the shop, as far as chats can tell. Give two the same store. */
export async function startShop(
  steps: readonly Step[] | ((request: SentRequest) => any),
  options: Partial<ChatsOptions<Session>> = {},
) {
  const model = scriptedModel(steps);
  const shop = new Shop(model);
  const errors: any[] = [];
  const store: ChatStore = options.store ?? memoryStore();
  const chats = new Chats({
    agent: (ctx: Session, message) => shop.help(ctx, message),
    onError: (error) => errors.push(error),
    ...options,
    store,
  });
  cleanUps.push(() => (shop.open(), chats.close()));
  const origin = await listen(
    createServer((request, response) => {
      const owner = String(request.headers["x-user"] ?? "ann");
      // As a framework's own signal does, this one aborts when the browser leaves.
      const left = new AbortController();
      response.on("close", () => left.abort());
      void chats.pipe(request, response, { owner, ctx: sessionOf(owner, left.signal) });
    }),
  );
  const api = `${origin}/api/chat`;
  const request = (method: string, path: string, body?: unknown, user = "ann") =>
    fetch(api + path, {
      method,
      headers: { "content-type": "application/json", "x-user": user },
      ...(body !== undefined && { body: typeof body === "string" ? body : JSON.stringify(body) }),
    });
  const stored = async (id = "c1"): Promise<any> => (await request("GET", `/${id}`)).json();
  const as = { owner: "ann", ctx: sessionOf() };
  return { model, shop, store, chats, errors, api, request, stored, as };
}

/** What `useChat` posts for a first message. */
export const posting = (text: string, messageId = "m1", id = "c1") => ({
  id,
  trigger: "submit-message",
  messages: [{ id: messageId, role: "user", parts: [{ type: "text", text }] }],
});

/** A store as one process sees it, until `crash()` cuts that process off. */
export function crashable(store: ChatStore) {
  let isUp = true;
  const guarded =
    (name: keyof ChatStore) =>
    (...args: any[]) =>
      isUp ? (store[name] as any)(...args) : Promise.reject(new Error("The process is gone."));
  const methods = (["read", "write", "list", "delete"] as const).map((name) => [
    name,
    guarded(name),
  ]);
  return {
    store: Object.fromEntries(methods) as ChatStore,
    crash: () => (isUp = false),
    revive: () => (isUp = true),
  };
}
