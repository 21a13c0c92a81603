import { createHash } from "node:crypto";
import { DBOS } from "@dbos-inc/dbos-sdk";
import { llm } from "toolscope";
import { underSignals } from "toolscope/integration";
import { outOfOrder, step } from "./step";

interface RequestRecord {
  /** Only the reply, so that what is stored grows with the conversation and not with its square. */
  readonly reply: llm.Reply;
  /** Set where requests overlapped, so that a replay cannot give one the reply of another. */
  readonly digest?: string | undefined;
}

/** The requests that each workflow has in flight. */
const flights = new Map<string, Set<{ hasOverlapped: boolean }>>();

export async function recordRequest(
  request: llm.ModelRequest,
  next: Parameters<llm.RequestMiddleware>[1],
): Promise<llm.Reply> {
  const workflowID = DBOS.workflowID!;
  const flight = { hasOverlapped: false };
  const all = flights.get(workflowID) ?? new Set();
  flights.set(workflowID, all.add(flight));
  if (all.size > 1) for (const each of all) each.hasOverlapped = true;

  try {
    const { reply, digest } = await step<RequestRecord>("request", async (cancelled) => ({
      reply: {
        ...(await underSignals([request.signal, cancelled], (signal) =>
          next({ ...request, signal }),
        )),
        raw: null,
      },
      digest: flight.hasOverlapped ? digestOf(request) : undefined,
    }));
    if (digest !== undefined && digest !== digestOf(request))
      throw outOfOrder(`a request to ${request.modelId}`);
    return { ...reply, message: llm.messages.assistant(reply.message.content, reply.message) };
  } finally {
    all.delete(flight);
    if (all.size === 0) flights.delete(workflowID);
  }
}

function digestOf({ messages }: llm.ModelRequest): string {
  return createHash("sha256").update(JSON.stringify(messages)).digest("base64url");
}
