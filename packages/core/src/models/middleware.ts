import { refuseUnknownOptions, UsageError } from "../errors";
import type { Format } from "../formats/format";
import type { Message } from "../messages/message";
import type { Params } from "../providers/provider";
import type { Reply } from "../responses/accumulator";
import type { RetryFailure, SendOptions } from "../responses/conversation";
import type { Context } from "../tools/context";
import type { Origin } from "../tools/host";
import { processHooks, scheduleSeam, type ToolHooks, toolSeam } from "../tools/policy";
import { type Around, Seam } from "../tools/seam";
import type { Toolkit } from "../tools/toolkit";
import type { Host } from "./host";

/** One request on its way to a provider. */
export interface ModelRequest extends Readonly<SendOptions> {
  readonly origin: Origin<Host>;
  readonly modelId: string;
  readonly params: Readonly<Params>;
  readonly messages: readonly Message[];
  /** For reading only: a request always offers the tools that its response can run. */
  readonly toolkit: Toolkit;
  /** For reading only. Its instructions are added to `messages` later, once the provider is known. */
  readonly format: Format | undefined;
  readonly ctx: Context | undefined;
  /** Whether chunks go to the caller as they come. `next` still resolves with the whole reply. */
  readonly stream: boolean;
  /** The tries that have failed so far. It grows while `next` runs. */
  readonly retryFailures: readonly RetryFailure[];
}

/** Wraps one model request, with all of its retries. Call `next` to send it. */
export type RequestMiddleware = Around<ModelRequest, Reply>;

/** Code around each model request, each tool run or both. */
export interface Middleware extends ToolHooks {
  readonly request?: RequestMiddleware;
}

export const requestSeam = new Seam<ModelRequest, Reply>();

/** Adds middleware to every call in the process, and returns a function that removes it. */
export function use(middleware: Middleware): () => void {
  const { request, tool, schedule, confirm, onToolError, onLimit } = checkMiddleware(middleware);
  const hooks = { confirm, onToolError, onLimit };
  processHooks.add(hooks);
  const removers = [
    request && requestSeam.install(request),
    tool && toolSeam.install(tool),
    schedule && scheduleSeam.install(schedule),
  ];
  return () => {
    processHooks.delete(hooks);
    for (const remove of removers) remove?.();
  };
}

const HOOKS = ["request", "tool", "schedule", "confirm", "onToolError", "onLimit"] as const;

export function checkMiddleware(middleware: Middleware): Middleware {
  if (typeof middleware !== "object" || !HOOKS.some((name) => middleware?.[name])) {
    throw new UsageError(
      `Middleware needs one of the functions ${HOOKS.join(", ")}: { request(request, next) { … } }.`,
    );
  }
  refuseUnknownOptions("Middleware", middleware, HOOKS);
  return middleware;
}
