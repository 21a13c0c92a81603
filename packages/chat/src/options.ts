import { llm } from "toolscope";
import { type OptionRule, optionRules } from "toolscope/integration";
import type { ChatStore } from "./stores/store";

/** Makes the call that answers a user's message. `message` is a string when it is only text. */
export type Agent<Ctx> = (ctx: Ctx, message: llm.UserContent) => llm.PendingResponse;

/** What `new Chats` takes. */
export interface ChatsOptions<Ctx> {
  store: ChatStore;
  /** It is called afresh for each run, and the stored history goes before the user's message. */
  agent: Agent<Ctx>;
  /** What the browser speaks. Defaults to `"ai-sdk"`, the stream of `useChat`. */
  protocol?: "ai-sdk" | "ag-ui" | undefined;
  /** The path that the routes lie under. Defaults to `/api/chat`. */
  basePath?: string | undefined;
  /** The size of the largest request body. Defaults to 32 MiB. */
  maxBodyBytes?: number | undefined;
  /** How long a chat stays locked after the process that ran it has died. Defaults to 15,000. */
  leaseMs?: number | undefined;
  /** Told of each failure that the browser learns nothing of. Defaults to `console.error`. */
  onError?: ((error: unknown) => unknown) | undefined;
}

/** Whose chats are meant. */
export interface Owned {
  /** The id of the signed-in user, or of whoever the chats belong to. Never take it from a request's body. */
  owner: string | number;
}

/** On whose behalf a run is made. `ctx` can be left out if the agent needs no `deps`. */
export type RunOptions<Ctx> = Owned &
  (llm.Context extends Ctx ? { ctx?: Ctx | undefined } : { ctx: Ctx });

/** What `handle` and `pipe` take. */
export type HttpOptions<Ctx> = RunOptions<Ctx> & Pick<ChatsOptions<Ctx>, "protocol">;

/** What `chats.list` takes. */
export interface ListOptions extends Owned {
  /** The most chats on one page, up to 200. Defaults to 50. */
  limit?: number | undefined;
  /** The `nextCursor` of the page before. */
  cursor?: string | undefined;
}

const protocol = optionRules.oneOf(["ai-sdk", "ag-ui"]);

export const CHATS_RULES: Record<keyof ChatsOptions<unknown>, OptionRule> = {
  store: [
    "a store, such as postgresStore(db)",
    (store) =>
      ["read", "write", "list", "delete"].every(
        (name) => typeof Reflect.get(Object(store), name) === "function",
      ),
  ],
  agent: [
    "a function that is not async and returns a call, such as (ctx, message) => support.help(ctx, message). What it has to await belongs in the call's own body",
    (agent) => typeof agent === "function" && agent.constructor.name !== "AsyncFunction",
  ],
  protocol,
  basePath: ['a path that begins with "/"', (path) => typeof path === "string" && path[0] === "/"],
  maxBodyBytes: optionRules.wholeNumber(1),
  leaseMs: optionRules.wholeNumber(100),
  onError: optionRules.function,
};

export const OWNED_RULES = { owner: optionRules.anything };

export const RUN_RULES = {
  ...OWNED_RULES,
  ctx: ["an llm.Context", (ctx) => ctx instanceof llm.Context] satisfies OptionRule,
};

export const HTTP_RULES = { ...RUN_RULES, protocol };

export const LIST_RULES = {
  ...OWNED_RULES,
  limit: optionRules.anything,
  cursor: optionRules.string,
};

/** An owner as stores get it. A missing one must never become a name that several users share. */
export function ownerOf({ owner }: Owned): string {
  const text = Number.isSafeInteger(owner) ? String(owner) : owner;
  if (typeof text === "string" && /^[^\p{Cc}]{1,256}$/u.test(text) && text.isWellFormed())
    return text;
  throw new llm.UsageError(
    "A chat needs its owner. Give { owner }: the signed-in user's id, as a whole number or up to 256 characters.",
  );
}
