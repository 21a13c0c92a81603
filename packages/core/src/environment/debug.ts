// What TOOLSCOPE_DEBUG prints. It has no prompt, argument, result or error text, which may be secret.
import { type APIError, ToolExecutionError } from "../errors";
import type { ToolCall } from "../messages/content";
import type { RunEvent, RunInfo } from "./events";
import type { Middleware } from "./middleware";

interface Tree {
  readonly startedAt: number;
  replyStartedAt: number;
  tokens: number;
  /** The open tool calls. What happens inside one is held back, so that parallel tools do not mix. */
  readonly tools: Map<ToolCall, { readonly startedAt: number; readonly lines: string[] }>;
}

const trees = new WeakMap<RunInfo, Tree>();

export function isDebugging(): boolean {
  return /^(1|true)$/.test(globalThis.process?.env.TOOLSCOPE_DEBUG ?? "");
}

export const debugTree: Middleware = {
  onEvent(event, run): void {
    const lines = linesOf(event, run).map((line) => `toolscope ${run.id.slice(0, 6)} ${line}\n`);
    if (lines.length > 0) process.stderr.write(lines.join(""));
  },
};

function linesOf(event: RunEvent, run: RunInfo): string[] {
  if ("contentType" in event) return [];
  const now = performance.now();
  const since = (start: number): string => `${Math.round(now - start)} ms`;
  if (!trees.has(run))
    trees.set(run, { startedAt: now, replyStartedAt: now, tokens: 0, tools: new Map() });
  const tree = trees.get(run)!;
  const close = (toolCall: ToolCall, outcome: string): string[] => {
    const { startedAt = now, lines = [] } = tree.tools.get(toolCall) ?? {};
    tree.tools.delete(toolCall);
    const heading = `├─ tool ${printable(toolCall.name)}: ${outcome}, ${since(startedAt)}`;
    return [heading, ...lines.map((line) => `│  ${line}`)];
  };

  switch (event.type) {
    case "run_start":
      return [`run ${run.name ?? ""}`.trim() + (run.previous ? ", continued" : "")];
    case "reply_start":
      tree.replyStartedAt = now;
      return [];
    case "reply_restart":
      return [`├─ retry after ${nameOf(event.error)}`];
    case "reply_end": {
      const { usage, finishReason } = event.response;
      tree.tokens += usage?.totalTokens ?? 0;
      const tokens = usage
        ? `${usage.inputTokens} tokens in, ${usage.outputTokens} out`
        : "no usage";
      const ending = finishReason ? `, ${finishReason}` : "";
      return [`├─ reply ${event.modelId}: ${since(tree.replyStartedAt)}, ${tokens}${ending}`];
    }
    case "approval_required":
      return [`├─ approval required: ${event.approval.name}`];
    case "tool_start":
      tree.tools.set(event.toolCall, { startedAt: now, lines: [] });
      return [];
    case "nested":
      tree.tools.get(event.toolCall)?.lines.push(...linesOf(event.event, event.run));
      if (event.event.type === "run_end") tree.tokens += trees.get(event.run)!.tokens;
      return [];
    case "tool_end":
      return close(event.toolCall, event.output.error ? nameOf(event.output.error) : "ok");
    case "run_end": {
      const status =
        event.status === "failed" ? `failed with ${nameOf(event.error)}` : event.status;
      return [
        ...[...tree.tools.keys()].flatMap((toolCall) => close(toolCall, "paused")),
        `└─ ${status}: ${since(tree.startedAt)}, ${tree.tokens} tokens`,
      ];
    }
    default:
      return [];
  }
}

function nameOf(error: unknown): string {
  const { name = "no error", statusCode, cause } = Object(error) as Partial<APIError>;
  const inner = error instanceof ToolExecutionError && cause ? ` (${nameOf(cause)})` : "";
  return printable(name) + (statusCode ? ` ${statusCode}` : "") + inner;
}

/** The model chooses a call's name, and could put a terminal's control codes in it. */
function printable(name: string): string {
  return name.slice(0, 64).replace(/[^\w.-]/g, "?");
}
