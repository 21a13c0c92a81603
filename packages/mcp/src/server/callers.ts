import { createHash } from "node:crypto";
import type { ServerContext } from "@modelcontextprotocol/server";
import type { llm } from "toolscope";
import { Caller } from "toolscope/integration";

const MAX_REMEMBERED = 10_000;

/** A hash of a request's credentials. Undefined if it has none. */
export function credentialsOf({ http }: ServerContext): string | undefined {
  const headers = http?.req?.headers;
  const secret = http?.authInfo?.token ?? headers?.get("authorization") ?? headers?.get("cookie");
  return secret ? createHash("sha256").update(secret).digest("base64") : undefined;
}

/** Keeps each client's calls together while some of its writes have an unknown outcome. */
export class Callers {
  /** The longest known first. */
  readonly #known = new Map<string, Caller>();

  /** @param hasUsers Whether the app tells users apart, perhaps by something that is not seen here. */
  constructor(
    private readonly toolkit: llm.Toolkit,
    private readonly hasUsers: boolean,
  ) {}

  async execute(
    request: ServerContext,
    toolCall: llm.ToolCall,
    options: llm.ExecuteOptions,
  ): Promise<llm.ToolOutput> {
    const id = credentialsOf(request) ?? request.sessionId ?? this.#anonymousId(request);
    if (id === undefined) return new Caller(this.toolkit).execute(toolCall, options);
    const caller = this.#known.get(id) ?? new Caller(this.toolkit);
    this.#known.set(id, caller);
    if (this.#known.size > MAX_REMEMBERED) this.#known.delete(this.#known.keys().next().value!);
    try {
      return await caller.execute(toolCall, options);
    } finally {
      if (caller.isIdle && this.#known.get(id) === caller) this.#known.delete(id);
    }
  }

  /** Two users must never share an idempotency key. */
  #anonymousId({ http }: ServerContext): string | undefined {
    return http && this.hasUsers ? undefined : "anyone";
  }
}
