import { FeatureNotSupportedError } from "../../errors";
import type { JsonSchema } from "../../schema/json-schema";
import { type Body, type Items, listOf, storeItems } from "../http/body";
import { traitsOf } from "../model-table";
import type { ProviderRequest, ToolSpec } from "../provider";
import type { Connection } from "./connection";
import type { Dialect } from "./dialects";
import { type StrictSchema, toStrictSchema } from "./strict-schema";

/** A tool's strict schema, or undefined if it is to be sent as it is. Throws if it insists and cannot. */
export function strictSchemaOf(
  tool: ToolSpec,
  dialect: Dialect,
  connection: Connection,
  request: ProviderRequest,
): StrictSchema | undefined {
  if (tool.strict === false) return undefined;
  const isOffered = connection.supportsStrict && traitsOf(request.modelName).strict;
  const result = isOffered
    ? toStrictSchema(tool.parameters, dialect)
    : { obstacle: "that model or provider has no strict mode" };
  if ("schema" in result) return tool.strict || !result.drawback ? result : undefined;
  return tool.strict ? cannotBeStrict(tool, request, result.obstacle) : undefined;
}

export function cannotBeStrict(
  { name }: ToolSpec,
  { providerId, modelId }: ProviderRequest,
  obstacle: string,
): never {
  throw new FeatureNotSupportedError(
    `Tool "${name}" cannot be strict on model "${modelId}": ${obstacle}. Change that, or remove strict: true; arguments are validated either way.`,
    "strict tools",
    providerId,
    modelId,
  );
}

type StrictOf = (tool: ToolSpec) => StrictSchema | undefined;

/** Keeps each tool's JSON, in its plain and its strict form. */
export class ToolEncoder {
  readonly #plain = new WeakMap<ToolSpec, Items>();
  readonly #strict = new WeakMap<ToolSpec, Items>();

  readonly #lists = new WeakMap<readonly ToolSpec[], { modelName: string; list: Body }>();

  constructor(
    private readonly toWire: (tool: ToolSpec, parameters: JsonSchema, isStrict: boolean) => object,
  ) {}

  /** A request's whole list, where each tool's strictness depends on the model alone. */
  list({ tools, modelName }: ProviderRequest, strictOf: StrictOf): Body {
    let known = this.#lists.get(tools);
    if (known?.modelName !== modelName)
      this.#lists.set(tools, (known = { modelName, list: listOf(this.encode(tools, strictOf)) }));
    return known.list;
  }

  encode(tools: readonly ToolSpec[], strictOf: StrictOf): Items[] {
    let previous: Items | undefined;
    return tools.map((tool) => {
      const strict = strictOf(tool);
      const cache = strict ? this.#strict : this.#plain;
      let items = cache.get(tool);
      if (!items) {
        const wire = this.toWire(tool, strict?.schema ?? tool.parameters, strict !== undefined);
        cache.set(tool, (items = storeItems(JSON.stringify(wire), previous)));
      }
      return (previous = items);
    });
  }
}
