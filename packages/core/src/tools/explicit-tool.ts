import type { Context } from "../environment/context";
import { checkOptions, optionRules, ToolError, UsageError } from "../errors";
import type { ToolRequest } from "../execution/policy";
import { readExplicitSchema, type StandardSchema } from "../schema/explicit-schema";
import type { ArgumentsOf } from "../schema/from-json-schema";
import type { JsonSchema } from "../schema/json-schema";
import { checkToolOptions, Definition, type Shape, type ToolOptions } from "./definition";
import { RunnableTool, type Tool } from "./tool";

/** A tool whose schema is written out, so that it needs no compiler. */
export interface ExplicitTool<Schema, Args, Result, Deps = unknown> extends ToolOptions<
  ToolRequest<Args, Context<Deps>, undefined>
> {
  name: string;
  /** JSON Schema of an object, or a Standard Schema that can give JSON Schema. */
  parameters: Schema;
  /** Gets the validated arguments as one object. */
  run(this: void, args: Args, ctx: Context<Deps>): Result;
}

/** What `llm.clientTool` takes. */
export type ClientTool<Schema, Args, Deps = unknown> = Pick<
  ExplicitTool<Schema, Args, unknown, Deps>,
  "name" | "description" | "parameters" | "strict" | "authorize"
>;

type AnySchema = JsonSchema | StandardSchema;

export function explicitTool(
  { parameters, run, ...given }: ExplicitTool<AnySchema, unknown, unknown>,
  isClient = false,
): Tool {
  const options = given as ToolOptions;
  const { name } = given;
  if (typeof name !== "string" || typeof run !== "function") {
    throw new UsageError("llm.tool({ … }) needs a name, parameters and a run function.");
  }
  checkToolOptions(`Tool "${name}"`, options);
  const schema = readExplicitSchema(`Tool "${name}" has unusable parameters`, parameters);
  const shape: Shape = {
    ...schema,
    name,
    isClient,
    description: schema.parameters.description ?? "",
    toPositional: ({ args }, scope) => [args, scope.context()],
  };
  const definition = new Definition(shape, options);
  return new RunnableTool({
    definition: () => definition,
    invoke: ([args, ctx]) => run(args, ctx as Context),
  });
}

const { anything } = optionRules;
const CLIENT_RULES = {
  name: anything,
  description: anything,
  parameters: anything,
  strict: anything,
  authorize: anything,
};

/** A tool that a chat's browser runs, with a Standard Schema. Its calls are validated and authorized here first. */
export function clientTool<Args, Deps>(tool: ClientTool<StandardSchema<Args>, Args, Deps>): Tool;
/** A tool that a chat's browser runs, with JSON Schema. Its calls are validated and authorized here first. */
export function clientTool<const Schema extends JsonSchema, Deps>(
  tool: ClientTool<Schema, ArgumentsOf<Schema>, Deps>,
): Tool;
export function clientTool(tool: ClientTool<AnySchema, never, never>): Tool {
  checkOptions("llm.clientTool()", tool, CLIENT_RULES);
  if (typeof tool.name !== "string" || !tool.parameters)
    throw new UsageError("llm.clientTool({ … }) needs a name and parameters.");
  const run = (): never => {
    throw new ToolError(`Tool "${tool.name}" runs only in a chat's browser, and there is none.`);
  };
  // As a write that needs confirmation, it pauses the run until the browser has answered.
  return explicitTool({ ...(tool as ClientTool<AnySchema, unknown>), run, write: "confirm" }, true);
}
