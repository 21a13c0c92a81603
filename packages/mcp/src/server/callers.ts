import type { ServerContext } from "@modelcontextprotocol/server";
import type { llm } from "toolscope";
import { Caller, digest } from "toolscope/integration";

const MAX_REMEMBERED = 10_000;

export function tokenOf({ http }: ServerContext): string | null | undefined {
  return http?.authInfo?.token ?? http?.req?.headers.get("authorization");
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
    const secret = tokenOf(request) ?? request.http?.req?.headers.get("cookie");
    const id = secret ? digest(secret) : (request.sessionId ?? this.#anonymousId(request));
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
