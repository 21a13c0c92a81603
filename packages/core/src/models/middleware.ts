import { refuseUnknownOptions, UsageError } from "../errors";
import type { Message } from "../messages/message";
import type { Params } from "../providers/provider";
import type { Reply } from "../responses/accumulator";
import { type ToolMiddleware, toolSeam } from "../tools/pipeline";
import { type Around, Seam } from "../tools/seam";
import type { Toolkit } from "../tools/toolkit";

/** One request on its way to a provider. */
export interface ModelRequest {
  readonly modelId: string;
  readonly params: Readonly<Params>;
  readonly messages: readonly Message[];
  /** For reading only: a request always offers the tools that its response can run. */
  readonly toolkit: Toolkit;
}

export type RequestMiddleware = Around<ModelRequest, Reply>;

/** Code around each model request, each tool run or both. */
export interface Middleware {
  readonly request?: RequestMiddleware;
  readonly tool?: ToolMiddleware;
}

export const requestSeam = new Seam<ModelRequest, Reply>();

/** Adds middleware to every call in the process, and returns a function that removes it. */
export function use(middleware: Middleware): () => void {
  const { request, tool } = checkMiddleware(middleware);
  const removers = [request && requestSeam.install(request), tool && toolSeam.install(tool)];
  return () => removers.forEach((remove) => remove?.());
}

export function checkMiddleware(middleware: Middleware): Middleware {
  if (typeof middleware !== "object" || !(middleware?.request ?? middleware?.tool)) {
    throw new UsageError(
      "Middleware needs a request or a tool function: { request(request, next) { … } }.",
    );
  }
  refuseUnknownOptions("Middleware", middleware, ["request", "tool"]);
  return middleware;
}
