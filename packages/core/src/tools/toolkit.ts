import { brand, ToolNotFoundError, UsageError } from "../errors";
import { isThenable } from "../execution/attempt-scope";
import { adopt, dispatch, type ExecuteArguments, type Home } from "../execution/dispatch";
import type { Offered, Runnable } from "../execution/runnable";
import type { ToolCall } from "../messages/content";
import type { ToolOutput } from "../messages/tool-output";
import { WebSearchTool } from "./provider-tool";
import { toolOfMethod, toolsOf } from "./service-tools";
import { isTool, runnableOf, type Tool } from "./tool";

/**
 * What `tools` can list: service instances, `@tool` methods of the calling service, the result of
 * `llm.toolsOf` or `llm.tool`, and toolkits.
 */
export type Tools = readonly object[] | Toolkit;

export const OFFERED = Symbol.for("toolscope:offered");
export const FOR_ROUND = Symbol.for("toolscope:for round");

/** The set of tools that one request offers. */
export class Toolkit {
  /** The tools that run here. */
  readonly tools: readonly Tool[];
  /** The tools that the provider runs itself. */
  readonly providerTools: readonly WebSearchTool[];
  readonly #offered = new Map<string, Runnable>();
  #round: Home | undefined;

  constructor(tools: Tools = []) {
    const all = collectTools(tools);
    this.tools = Object.freeze(all.filter((tool) => isTool(tool)));
    this.providerTools = all.filter((tool) => tool instanceof WebSearchTool).slice(0, 1);
    for (const tool of this.tools) {
      const { name } = tool;
      if (this.#offered.has(name)) {
        throw new UsageError(
          `Two tools are named "${name}". List it once, rename one with @tool({ name }) or llm.prefixed, or ` +
            "choose methods with llm.toolsOf(service, ...names).",
        );
      }
      this.#offered.set(name, runnableOf(tool));
    }
  }

  /** `tools`, by name. */
  get toolsDict(): Readonly<Record<string, Tool>> {
    return byName(this.tools);
  }

  /** `providerTools`, by name. */
  get providerToolsDict(): Readonly<Record<string, WebSearchTool>> {
    return byName(this.providerTools);
  }

  /** The tool that the call names. Throws `ToolNotFoundError` if there is none. */
  get(toolCall: ToolCall): Tool {
    const tool = this.tools.find((candidate) => candidate.canExecute(toolCall));
    if (!tool) throw new ToolNotFoundError(toolCall.name, [...this.#offered.keys()]);
    if (this.#round) adopt(toolCall, this.#round);
    return tool;
  }

  /** Checks the call and runs it. A failure is an output with `error` set, not a rejection. */
  execute(...args: ExecuteArguments): Promise<ToolOutput> {
    return dispatch(this.#offered, args, this.#round);
  }

  get [OFFERED](): Offered {
    return this.#offered;
  }

  /** A response's own toolkit, through which any call gets that response's context and policy. */
  [FOR_ROUND](round: Home): Toolkit {
    const copy = new Toolkit(this);
    copy.#round = round;
    return copy;
  }
}

brand({ Toolkit });

const lastToolkits = new WeakMap<object, { listed: readonly object[]; toolkit: Toolkit }>();

/** The same toolkit for the same tools as last time, so that what is known of it is not worked out for every call. */
export function toolkitOf(tools: Tools = []): Toolkit {
  if (tools instanceof Toolkit) return tools;
  const listed = collectTools(tools);
  const last = listed[0] && lastToolkits.get(listed[0]);
  if (
    last?.listed.length === listed.length &&
    listed.every((tool, index) => tool === last.listed[index])
  )
    return last.toolkit;
  const toolkit = new Toolkit(listed);
  if (listed[0]) lastToolkits.set(listed[0], { listed, toolkit });
  return toolkit;
}

/** @param self The service whose `@tool` methods may be listed bare. */
export function collectTools(tools: Tools, self?: object): (Tool | WebSearchTool)[] {
  if (!(tools instanceof Toolkit || Array.isArray(tools))) {
    throw new UsageError("tools must be a list or a Toolkit. Write tools: [service].");
  }
  const found: (Tool | WebSearchTool)[] = [];
  const add = (source: unknown): void => {
    if (!isObject(source)) {
      throw new UsageError(
        `tools lists ${source === null ? "null" : `a value of type ${typeof source}`}. List ` +
          "services and tools, and check that each is assigned before the call is made.",
      );
    }
    if (isThenable(source))
      throw new UsageError("tools lists a promise. Await it, or make tools an async function.");
    if (Array.isArray(source)) source.forEach(add);
    else if (source instanceof Toolkit) found.push(...source.tools, ...source.providerTools);
    else if (isTool(source) || source instanceof WebSearchTool) found.push(source);
    else {
      const method = self && typeof source === "function" && toolOfMethod(self, source);
      found.push(...(method ? [method] : toolsOf(source)));
    }
  };
  add(tools);
  return found;
}

/** With no prototype, since the model chooses the names that are looked up. */
function byName<Named extends { name: string }>(list: readonly Named[]): Record<string, Named> {
  return Object.setPrototypeOf(
    Object.fromEntries(list.map((each) => [each.name, each])),
    null,
  ) as Record<string, Named>;
}

function isObject(value: unknown): value is object {
  return (typeof value === "object" && value !== null) || typeof value === "function";
}
