import type { ServerResponse } from "node:http";
import type { ArgumentsHost, ExecutionContext, Type } from "@nestjs/common";
import { ExecutionContextHost } from "@nestjs/core/helpers/execution-context-host.js";
import { llm } from "toolscope";
import { isRecord, type Method, type MethodRequest, standIn } from "toolscope/integration";

const handlers = new WeakMap<object, () => void>();

const RESPONSE_WRITERS =
  /^((set|append|remove)(Headers?)?|headers?|(set|clear)?[cC]ookie|status|code|type|vary|location|redirect|send(Status)?|json|write(Head)?|end)$/;

/** What a guard or a parameter decorator sees. It notes what has been asked of it. */
export class WatchedContext extends ExecutionContextHost {
  /** Whether the handler or its class was asked for, so that the answer may depend on them. */
  sawHandler = false;
  sawToolRequest = false;

  constructor(
    incoming: ArgumentsHost,
    args: unknown[],
    Class: Type,
    handler: Function,
    readonly toolRequest?: llm.ToolRequest,
  ) {
    super(args, Class, handler);
    this.setType(incoming.getType());
  }

  override getClass<Instance>(): Type<Instance> {
    this.sawHandler = true;
    return super.getClass();
  }

  override getHandler(): Function {
    this.sawHandler = true;
    return super.getHandler();
  }
}

/**
 * The running request, with a tool or call as its class and handler.
 * @param request What stands in the place of the request.
 */
export function contextFor(
  incoming: ArgumentsHost,
  method: Method | MethodRequest,
  request: unknown = incoming.getArgByIndex(0),
): WatchedContext {
  const [, response, ...rest] = incoming.getArgs<unknown[]>();
  const args = [request, incoming.getType() === "http" ? inert(response) : response, ...rest];
  const { self, ctx, args: values, toolCall } = method as MethodRequest;
  const toolRequest = toolCall && { self, ctx, args: values, toolCall };
  return new WatchedContext(incoming, args, method.Class as Type, handlerOf(method), toolRequest);
}

/** It has the metadata of each version of the method, which a wrapping decorator may have dropped. */
function handlerOf({ key, methods }: Method): () => void {
  let handler = handlers.get(methods);
  if (!handler) {
    handlers.set(methods, (handler = (): void => undefined));
    for (const method of methods) standIn(method as () => void, handler);
    // A wrapper's own name says nothing.
    Object.defineProperty(handler, "name", { value: String(key) });
  }
  return handler;
}

/** The response belongs to the route, and its headers may be on their way already. */
function inert(response: unknown): object {
  const proxy: object = new Proxy(Object(response) as object, {
    get(target, key): unknown {
      if (RESPONSE_WRITERS.test(String(key))) return () => proxy;
      const value: unknown = Reflect.get(target, key);
      if (key === "raw" && value) return inert(value);
      return typeof value === "function" ? value.bind(target) : value;
    },
    set: () => true,
  });
  return proxy;
}

/** In a guard: the tool call that it is judging, with its validated `args`. Undefined for a route. */
export function toolRequestOf(context: ExecutionContext): llm.ToolRequest | undefined {
  if (!(context instanceof WatchedContext)) return undefined;
  context.sawToolRequest = true;
  return context.toolRequest;
}

/** What Nest keys a request's own providers by. */
export function requestOf(context: ArgumentsHost): object | undefined {
  const request = context.getArgByIndex<unknown>(context.getType<string>() === "graphql" ? 2 : 0);
  return isRecord(request) ? request : undefined;
}

export function nodeResponseOf(context: ArgumentsHost): ServerResponse {
  const given = context.switchToHttp().getResponse<ServerResponse & { raw?: ServerResponse }>();
  // Fastify wraps Node's response.
  return given.raw ?? given;
}

export function noRequest(problem: string): llm.UsageError {
  return new llm.UsageError(
    `${problem}, and the call has no request. Give it a context that holds the route's @RequestSignal(), or one from ToolscopeService.context({ request, deps }), or make it inside ToolscopeService.run({ request }, …), before any await.`,
  );
}
