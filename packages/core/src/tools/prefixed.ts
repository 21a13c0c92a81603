import { UsageError } from "../errors";
import type { Runnable } from "../execution/runnable";
import { Definition } from "./definition";
import type { WebSearchTool } from "./provider-tool";
import { isTool, runnableOf, RunnableTool, type Tool } from "./tool";
import { collectTools, type Tools } from "./toolkit";

/** By definition and prefix, since what is worked out for a tool is kept with its definition. */
const renamed = new WeakMap<Definition, Map<string, Definition>>();

/** The same tools, with `prefix` before each name. Their checks, guards and confirmations stay. */
export function prefixed(prefix: string, tools: Tools | object): (Tool | WebSearchTool)[] {
  if (typeof prefix !== "string")
    throw new UsageError('llm.prefixed takes the prefix first: llm.prefixed("orders_", tools).');
  return collectTools([tools]).map((tool) =>
    isTool(tool) ? new RunnableTool(withPrefix(prefix, runnableOf(tool))) : tool,
  );
}

function withPrefix(prefix: string, tool: Runnable): Runnable {
  const definition = (): Definition => {
    const original = tool.definition();
    const byPrefix = renamed.get(original) ?? new Map<string, Definition>();
    if (!byPrefix.has(prefix)) {
      const options = { ...original.options, name: prefix + original.name };
      renamed.set(original, byPrefix.set(prefix, new Definition(original.shape, options)));
    }
    return byPrefix.get(prefix)!;
  };
  if (!tool.factoryIn) return { ...tool, definition };
  return {
    ...tool,
    definition,
    factoryIn(host) {
      const make = tool.factoryIn!(host);
      return async () => withPrefix(prefix, await make());
    },
  };
}
