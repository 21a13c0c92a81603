import type { ServerResponse } from "node:http";
import type { ArgumentsHost, ExecutionContext } from "@nestjs/common";
import { ExecutionContextHost } from "@nestjs/core/helpers/execution-context-host.js";
import { llm } from "toolscope";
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

export function nodeResponseOf(context: ArgumentsHost): ServerResponse {
  const given = context.switchToHttp().getResponse<ServerResponse & { raw?: ServerResponse }>();
  // Fastify wraps Node's response.
  return given.raw ?? given;
}

export function noRequest(problem: string): llm.UsageError {
  return new llm.UsageError(
    `${problem}, and there is no request, or it has ended. Make the call in a route's handler, or inside ToolscopeService.run({ request }, …).`,
  );
}
