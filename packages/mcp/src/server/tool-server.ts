import { randomUUID } from "node:crypto";
import type { CallToolResult, Server, ServerContext, Tool } from "@modelcontextprotocol/server";
import { llm } from "toolscope";
import { optionRules } from "toolscope/integration";
import { argumentsText } from "../numbers";
import { IDENTITY, type ServerSdk } from "../peers";
import { Callers } from "./callers";
import { Confirmations, Question } from "./confirmations";
import type { ServerOptions, Services } from "./types";

export const SERVER_RULES = {
  name: optionRules.text,
  version: optionRules.text,
  instructions: optionRules.text,
  context: optionRules.function,
  onError: optionRules.function,
};

type ContextOf = (request: ServerContext) => llm.Context | undefined | Promise<llm.Context>;

/** Checks the services' schemas, and gives what makes an SDK server for each connection. */
export async function serverFactory(
  sdk: ServerSdk,
  services: Services,
  options: ServerOptions,
  contextOf: ContextOf,
): Promise<() => Server> {
  // An import cycle or a typo leaves it undefined, and every caller would be let in.
  if ("context" in options && !options.context) {
    throw new llm.UsageError(
      "An MCP server has a context that is not a function. Give one, or leave the option out.",
    );
  }
  const toolkit = await checkedToolkit(services);
  const tools = toolkit.tools.map(describe);
  const confirmations = new Confirmations(sdk);
  const callers = new Callers(toolkit, "context" in options);
  const { name = IDENTITY.name, version = IDENTITY.version, instructions } = options;

  return () => {
    // Not McpServer, which would validate arguments its own way and send any error's text.
    const server = new sdk.Server({ name, version }, { capabilities: { tools: {} }, instructions });
    server.setRequestHandler("tools/list", () => ({ tools }));
    server.setRequestHandler("tools/call", async ({ params }, request) => {
      let output: llm.ToolOutput;
      try {
        const args = argumentsText(params.arguments ?? {});
        const id = randomUUID();
        output = await callers.execute(
          request,
          { type: "tool_call", id, name: params.name, args },
          {
            ctx: await contextOf(request),
            signal: request.mcpReq.signal,
            approve(toolCall, shown) {
              if (toolCall.id === id) return confirmations.decide(server, request, toolCall, shown);
              // A client answers a question by repeating its call, which would run the outer tool again.
              throw new llm.ToolError(
                "it needs a person's confirmation, which MCP cannot ask for inside a tool.",
              );
            },
          },
        );
      } catch (thrown) {
        if (thrown instanceof Question) return thrown.result;
        report(options, thrown);
        return {
          content: [{ type: "text", text: `Tool "${params.name}" failed.` }],
          isError: true,
        };
      }
      if (output.error instanceof llm.ToolNotFoundError)
        throw new sdk.ProtocolError(sdk.ProtocolErrorCode.InvalidParams, output.modelText);
      return toCallResult(output);
    });
    return server;
  };
}

/** Tells the app of a failure whose text the client must not see. */
export function report({ onError }: ServerOptions, error: unknown): void {
  try {
    if (onError) onError(error);
    else console.error("toolscope: an MCP request failed.", error);
  } catch (thrown) {
    console.error("toolscope: an MCP server's onError threw.", thrown);
  }
}

/** A forgotten `return` must not let a caller through with no context. */
export function checkedContext(made: unknown): llm.Context {
  if (made instanceof llm.Context) return made;
  throw new llm.UsageError(
    "An MCP server's context function gave no context. Return new llm.Context({ deps }).",
  );
}

async function checkedToolkit(services: Services): Promise<llm.Toolkit> {
  const entries = [services].flat(2) as object[];
  const toolkit = new llm.Toolkit(entries);
  if (toolkit.providerTools.length > 0) {
    throw new llm.UsageError(
      "An MCP server cannot expose llm.WebSearchTool, which only a provider runs. Leave it out.",
    );
  }
  for (const entry of entries) await llm.checkSchemas(entry);
  return toolkit;
}

function describe({ name, description, parameters, isWrite, isReadOnly }: llm.Tool): Tool {
  // Clients of the 2025 revisions refuse the whole list if a property's schema is a boolean.
  const properties = Object.entries(parameters.properties ?? {}).map(([key, schema]) => [
    key,
    schema === true ? {} : schema || { not: {} },
  ]);
  return {
    name,
    description,
    inputSchema: { ...parameters, properties: Object.fromEntries(properties) },
    ...((isWrite || isReadOnly) && { annotations: { readOnlyHint: isReadOnly } }),
  } as Tool;
}

function toCallResult({ modelText, images, error }: llm.ToolOutput): CallToolResult {
  const pictures = images.flatMap(({ source }) =>
    "data" in source
      ? { type: "image" as const, data: source.data, mimeType: source.mimeType }
      : [],
  );
  return { content: [{ type: "text", text: modelText }, ...pictures], isError: error !== null };
}
