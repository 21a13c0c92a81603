import { llm } from "toolscope";
import { checkOptions, optionRules, isRecord, type OptionRule } from "toolscope/integration";
import { isString } from "../values";
import type { Connection } from "./connection";
import { providerNames } from "./names";
import { toResult } from "./results";
import { toParameters } from "./schemas";
import type { ListedTool, ListToolsOptions, RemoteToolOptions } from "./types";

const SHARED_RULES = {
  authorize: optionRules.anything,
  write: optionRules.anything,
  timeoutMs: optionRules.anything,
};
const OWN_RULES = {
  ...SHARED_RULES,
  name: optionRules.anything,
  description: optionRules.anything,
  strict: optionRules.anything,
  readOnly: optionRules.anything,
};
const LIST_RULES: Record<string, OptionRule> = {
  include: optionRules.texts,
  exclude: optionRules.texts,
  prefix: [
    'up to 32 ASCII letters, digits, "_" and "-", starting with a letter or "_"',
    (value) => isString(value) && /^([A-Za-z_][\w-]{0,31})?$/.test(value),
  ],
  ...SHARED_RULES,
  overrides: ["an object or a function", (value) => isRecord(value) || typeof value === "function"],
  onUnusable: optionRules.function,
};

/** Makes ordinary tools of those that the server lists. */
export async function remoteTools<Deps>(
  connection: Connection,
  options: ListToolsOptions<Deps>,
): Promise<llm.Tool[]> {
  checkOptions("listTools", options, LIST_RULES);
  const {
    include,
    exclude = [],
    prefix = "",
    overrides = {},
    onUnusable = warn,
    ...shared
  } = options;
  const { label } = connection.endpoint;
  const listed = await connection.list();
  const names = providerNames(
    listed.map(({ name }) => name),
    prefix,
  );

  // A misspelt name would leave a tool offered, or unguarded.
  const unknown = [...(include ?? []), ...exclude, ...Object.keys(overrides)].find(
    (name) => !names.has(name),
  );
  if (unknown !== undefined) {
    throw new llm.UsageError(
      `${label} has no tool named "${unknown}". Use the server's own names: ${[...names.keys()].join(", ")}.`,
    );
  }

  const byName = new Map(Object.entries(overrides));
  const chosen = listed.filter(
    ({ name }) => (include?.includes(name) ?? true) && !exclude.includes(name),
  );
  return chosen.flatMap((tool) => {
    const own = (typeof overrides === "function" ? overrides(tool) : byName.get(tool.name)) ?? {};
    checkOptions(`The override of "${tool.name}"`, own, OWN_RULES);
    try {
      return remoteTool(connection, tool, names.get(tool.name)!, combine(shared, own));
    } catch (cause) {
      if (!(cause instanceof llm.SchemaError)) throw cause;
      const error = new llm.SchemaError(
        `${label} lists "${tool.name}", which cannot be used. ${cause.message} Correct the server, or name the tool in exclude.`,
        { cause },
      );
      if (include) throw error;
      onUnusable(error, tool);
      return [];
    }
  });
}

function remoteTool<Deps>(
  connection: Connection,
  tool: ListedTool,
  name: string,
  options: RemoteToolOptions<Deps>,
): llm.Tool {
  if (tool.execution?.taskSupport === "required")
    throw new llm.SchemaError("It runs only as an MCP task, and this client starts none.");
  return llm.tool({
    ...(!options.readOnly && writeKindOf(tool)),
    ...(options as RemoteToolOptions),
    name: options.name ?? name,
    description:
      options.description ?? ((isString(tool.description) && tool.description) || tool.name),
    strict: options.strict ?? false,
    timeoutMs: options.timeoutMs ?? connection.readTimeoutMs,
    parameters: toParameters(tool.inputSchema),
    run: async (args: Record<string, unknown>, { signal }: llm.Context) =>
      toResult(await connection.call(tool, options.name ?? name, args, signal)),
  });
}

/** By the protocol, a tool that says it is not read-only is destructive unless it says otherwise. */
function writeKindOf({ annotations }: ListedTool): { write: llm.WriteKind } | undefined {
  const { readOnlyHint, destructiveHint } = annotations ?? {};
  if (readOnlyHint === true || (readOnlyHint !== false && destructiveHint !== true))
    return undefined;
  return { write: destructiveHint === false ? "idempotent" : "confirm" };
}

function combine<Deps>(
  shared: RemoteToolOptions<Deps>,
  own: RemoteToolOptions<Deps>,
): RemoteToolOptions<Deps> {
  const options = { ...shared, ...own };
  if (own.readOnly && !("write" in own)) delete options.write;
  if (!("authorize" in shared && "authorize" in own)) return options;
  const [first, second] = [shared.authorize, own.authorize];
  return {
    ...options,
    // If either is missing by mistake, `llm.tool` refuses it.
    authorize:
      first && second && (async (request) => (await first(request)) === true && second(request)),
  };
}

function warn({ message }: llm.SchemaError): void {
  process.emitWarning(message, "ToolscopeWarning");
}
