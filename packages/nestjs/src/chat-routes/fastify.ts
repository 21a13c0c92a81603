// A larger bodyLimit would not do: Fastify would buffer that much for anyone, before any guard has run.
import { isChatHandler } from "./decorator";

const VERBS = ["get", "post", "delete"] as const;
const NO_BODY = {
  "content-type": undefined,
  "content-length": undefined,
  "transfer-encoding": undefined,
};

interface Request {
  /** What is assigned to it lies over Node's own headers, and leaves those as they are. */
  headers: object;
}

type Hook = (request: Request) => Promise<void>;

interface Route {
  preParsing?: Hook | Hook[];
  preValidation?: Hook | Hook[];
}

type AddRoute = (...args: unknown[]) => unknown;

/** What is used of Nest's adapter. */
export interface FastifyAdapter extends Record<"all" | (typeof VERBS)[number], AddRoute> {
  getInstance(): { addHook(name: "onRoute", hook: (route: Route) => void): unknown };
}

const realHeaders = new WeakMap<Request, object>();

/** While Fastify looks for a body to parse, has the requests to a chat seem to have none. */
export function skipFastifyParser(adapter: FastifyAdapter): void {
  // The adapter wraps a handler, so a route cannot be told by that once Fastify has it.
  let isAddingChat = false;
  adapter.getInstance().addHook("onRoute", (route) => {
    if (!isAddingChat) return;
    route.preParsing = [route.preParsing ?? [], hideBody].flat();
    route.preValidation = [restoreHeaders, route.preValidation ?? []].flat();
  });

  const all = adapter.all.bind(adapter);
  adapter.all = (...args) => {
    if (!isChatHandler(args.at(-1))) return all(...args);
    isAddingChat = true;
    try {
      // One by one, since in Nest 11 all() drops a route's version, config and constraints.
      return VERBS.map((verb) => adapter[verb](...args));
    } finally {
      isAddingChat = false;
    }
  };
}

async function hideBody(request: Request): Promise<void> {
  realHeaders.set(request, request.headers);
  request.headers = { ...request.headers, ...NO_BODY };
}

async function restoreHeaders(request: Request): Promise<void> {
  request.headers = realHeaders.get(request)!;
}
