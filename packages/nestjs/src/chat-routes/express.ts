// Express parses a body before it knows the route, and has no way to exempt one.
// So this goes by its router's own layers, which have every prefix and version in them already.
import { isChatHandler } from "./decorator";

interface Request {
  readonly method: string;
  readonly baseUrl: string;
  readonly path: string;
}

type Next = (error?: unknown) => void;
type Handler = (request: Request, response: unknown, next: Next) => unknown;

interface Layer {
  readonly name: string;
  handle: Handler;
  match(path: string): boolean;
  readonly route?: {
    readonly methods: { readonly post?: boolean; readonly _all?: boolean };
    readonly stack: readonly Layer[];
  };
}

/** What is used of an Express application. */
export interface Express {
  readonly router: { readonly stack: readonly Layer[] };
}

/** Has each `express.json()` of the application pass over what is posted to a chat. */
export function skipExpressParser({ router: { stack } }: Express): void {
  const posts = stack.filter(({ route }) => route?.methods.post ?? route?.methods._all);
  const chats = posts.filter(({ route }) => isChatHandler(route!.stack[0]?.handle));

  const isForChat = ({ method, baseUrl, path }: Request): boolean => {
    const matches = (layer: Layer): boolean => layer.match(baseUrl + path);
    // Of several routes that match, the first gets the request.
    return method === "POST" && chats.some(matches) && chats.includes(posts.find(matches)!);
  };
  const skipped = new WeakMap<Request, Handler>();
  // Nest finds the parser by this name too.
  for (const layer of stack.filter(({ name }) => name === "jsonParser")) {
    const parse = layer.handle;
    layer.handle = function jsonParser(request, response, next) {
      if (!isForChat(request)) return parse(request, response, next);
      if (!skipped.has(request)) skipped.set(request, parse);
      return next();
    };
  }

  // A route passes on a request for another host or version, and the next route expects a body.
  for (const layer of chats) {
    const serve = layer.handle;
    layer.handle = (request, response, next) =>
      serve(request, response, (error) => {
        const parse = skipped.get(request);
        if (parse && !error) parse(request, response, next);
        else next(error);
      });
  }
}
