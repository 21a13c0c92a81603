// An ownership guard reads `request.params.id`. For a tool that is the chat route's id, not the one that the tool is given.
import { isRecord } from "toolscope/integration";

const INPUTS = ["params", "query", "body"];

/**
 * The request itself or, if its input differs from the tool's arguments of the same name, a view of it.
 * @param onRead Told of each such input that is read, as in `params.id`.
 */
export function watchRouteInput(
  request: unknown,
  args: unknown,
  onRead: (input: string) => void,
): unknown {
  if (!isRecord(request) || !isRecord(args)) return request;
  const views = new Map<PropertyKey, object>();
  for (const name of INPUTS) {
    const input = request[name];
    if (!isRecord(input)) continue;
    const rivals = rivalsOf(input, args);
    if (rivals.size === 0) continue;
    const get = (target: object, key: PropertyKey): unknown => {
      if (rivals.has(key)) onRead(`${name}.${String(key)}`);
      return Reflect.get(target, key);
    };
    views.set(name, new Proxy(input, { get }));
  }
  if (views.size === 0) return request;
  return new Proxy(request, { get: (target, key) => views.get(key) ?? Reflect.get(target, key) });
}

/** The keys of `input` that an argument, or a field of one, gives another value. */
function rivalsOf(input: Record<string, unknown>, args: object): Set<PropertyKey> {
  // A default that the method computes is a getter, which throws.
  const given = Object.entries(Object.getOwnPropertyDescriptors(args)).map(
    ([key, { value }]): [string, unknown] => [key, value],
  );
  const fields = given.flatMap(([, value]) => (isRecord(value) ? Object.entries(value) : []));
  return new Set(
    [...given, ...fields]
      .filter(([key, value]) => isId(value) && isId(input[key]) && `${input[key]}` !== `${value}`)
      .map(([key]) => key),
  );
}

function isId(value: unknown): value is string | number | bigint {
  return ["string", "number", "bigint"].includes(typeof value);
}
