import { cancelled } from "toolscope/integration";
import type { Call, Exchange } from "./exchange";
import { type EndEntry, type Entry, toSavedOutput } from "./form";

/**
 * An output for each call that has none, since providers refuse a history with an open call.
 * @param hasCrashed Whether tools may have been running. Only a write's start is stored.
 */
export function closingOutputs(exchange: Exchange, reason: string, hasCrashed = false): Entry[] {
  const open = [...exchange.calls.values()].filter(({ output }) => !output);
  // A sub-agent's calls end before its own does.
  open.sort((one, other) => depthOf(other) - depthOf(one));
  return open.map(({ id, toolCall, role, writes, answer }) => {
    const mayBeRunning = hasCrashed && (role === "read" || role === "subAgent");
    const started = mayBeRunning || writes.size > 0 || exchange.latestReply(id) !== undefined;
    const inner = [...writes].filter((name) => name !== toolCall.name).join(", ");
    const warning = inner && ` It had started ${inner}, so check before doing that again.`;
    const output = answer?.output ?? toSavedOutput(cancelled(toolCall, started, reason + warning));
    return { type: "output", call: id, output };
  });
}

/** The entries that end an exchange. */
export function closing(exchange: Exchange, reason: string, end: Omit<EndEntry, "type">): Entry[] {
  return [
    ...closingOutputs(exchange, reason, end.status === "interrupted"),
    { type: "end", ...end },
  ];
}

/** For a chat that nobody has a lease on: the entries that end a run whose process has died. */
export function recovery(exchange: Exchange | undefined): Entry[] {
  if (exchange?.status !== "running") return [];
  const notice = "The server stopped while it was answering. Send a message to go on.";
  return closing(exchange, "the server stopped.", { status: "interrupted", notice });
}

function depthOf({ parent }: Call): number {
  return parent ? depthOf(parent) + 1 : 0;
}
