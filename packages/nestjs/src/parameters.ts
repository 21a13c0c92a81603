import type { ExecutionContext } from "@nestjs/common";
import { ROUTE_ARGS_METADATA } from "@nestjs/common/constants.js";
import { RouteParamtypes } from "@nestjs/common/enums/route-paramtypes.enum.js";
import { RouteParamsFactory } from "@nestjs/core/router/route-params-factory.js";
import { llm } from "toolscope";
import type { MethodRequest } from "toolscope/integration";
import { contextFor, noRequest } from "./execution-context";
import type { Scope } from "./scope";

/** What a parameter decorator records. Only one from `createParamDecorator` has a factory. */
interface Entry {
  readonly index: number;
  readonly data?: unknown;
  readonly pipes?: readonly unknown[];
  readonly schema?: unknown;
  readonly factory?: (data: unknown, context: ExecutionContext) => unknown;
}

// These say who is asking. The others are the input or the output of some other route than this method.
const { REQUEST, HEADERS, SESSION, HOST, IP } = RouteParamtypes;
const FILLED = [REQUEST, HEADERS, SESSION, HOST, IP];

/** A tool's decorated parameters. Throws if one of them cannot be filled. */
export function parametersOf(
  Class: { readonly name: string },
  key: string | symbol,
): (Entry & { type: RouteParamtypes })[] {
  const entries = (Reflect.getMetadata(ROUTE_ARGS_METADATA, Class, key) ?? {}) as Record<
    string,
    Entry
  >;
  return Object.entries(entries).map(([name, entry]) => {
    const type: RouteParamtypes = Number(name.split(":")[0]);
    if ((entry.factory ?? FILLED.includes(type)) && !entry.pipes?.length && !entry.schema)
      return { ...entry, type };
    throw new llm.SchemaError(
      `Parameter ${entry.index + 1} of the tool ${Class.name}.${String(key)} has a pipe, or a decorator such as @Body, @Query, @Param or @Res, which a tool call cannot honour. Put @tool on a method that takes the value plainly, and call that from this one.`,
    );
  });
}

export async function injectParameters(
  { incoming }: Scope,
  request: MethodRequest,
): Promise<unknown[]> {
  const { Class, key } = request;
  if (!incoming) throw noRequest(`${Class.name}.${String(key)} has a decorated parameter`);
  const context = contextFor(incoming, request);
  const [req, res, next] = context.getArgs<[object, object, () => void]>();
  const values: unknown[] = [];
  for (const { index, type, data, factory } of parametersOf(Class, key)) {
    values[index] = await (factory
      ? factory(data, context)
      : new RouteParamsFactory().exchangeKeyForValue(type, data as string, {
          req,
          res,
          next,
        }));
  }
  return values;
}
