import type { ArgumentsHost, ExecutionContext } from "@nestjs/common";
import { ExecutionContextHost } from "@nestjs/core/helpers/execution-context-host.js";
import type { llm } from "toolscope";
import type { MethodRequest } from "toolscope/integration";

const toolRequests = new WeakMap<ExecutionContext, llm.ToolRequest>();

/** What a guard sees: the running request, with the tool as its class and handler. */
export function executionContext(
  incoming: ArgumentsHost,
  handler: () => void,
  { Class, methods: _methods, ...request }: MethodRequest,
): ExecutionContext {
  const context = new ExecutionContextHost(incoming.getArgs<unknown[]>(), Class as never, handler);
  context.setType(incoming.getType());
  toolRequests.set(context, request);
  return context;
}

/** In a guard: the tool call that it is judging, with its validated `args`. Undefined for a route. */
export function toolRequestOf(context: ExecutionContext): llm.ToolRequest | undefined {
  return toolRequests.get(context);
}
