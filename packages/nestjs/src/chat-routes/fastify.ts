// A larger bodyLimit would not do: Fastify would buffer that much for anyone, before any guard has run.

/** The metadata of `@RouteConfig`, which is all that Nest passes from a method to its route. */
const ROUTE_CONFIG = "__fastify_route_config__";
const IS_CHAT = Symbol("is a chat's route");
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
  readonly config?: { readonly [IS_CHAT]?: true };
  preParsing?: Hook | Hook[];
  preValidation?: Hook | Hook[];
}

/** What is used of a Fastify instance. */
export interface Fastify {
  addHook(name: "onRoute", hook: (route: Route) => void): unknown;
}

const realHeaders = new WeakMap<Request, object>();

/** While Fastify looks for a body to parse, has the requests to these methods seem to have none. */
export function skipFastifyParser(fastify: Fastify, methods: readonly object[]): void {
  for (const method of methods) {
    const config = Reflect.getMetadata(ROUTE_CONFIG, method) as object | undefined;
    Reflect.defineMetadata(ROUTE_CONFIG, { ...config, [IS_CHAT]: true }, method);
  }
  fastify.addHook("onRoute", (route) => {
    if (!route.config?.[IS_CHAT]) return;
    route.preParsing = [route.preParsing ?? [], hideBody].flat();
    route.preValidation = [restoreHeaders, route.preValidation ?? []].flat();
  });
}

async function hideBody(request: Request): Promise<void> {
  realHeaders.set(request, request.headers);
  request.headers = { ...request.headers, ...NO_BODY };
}

async function restoreHeaders(request: Request): Promise<void> {
  request.headers = realHeaders.get(request)!;
}
