import type { Context } from "../environment/context";
import { UsageError } from "../errors";
import type { ToolRequest } from "../execution/policy";
import { readExplicitSchema, type StandardSchema } from "../schema/explicit-schema";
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

export function explicitTool({
  parameters,
  run,
  ...given
}: ExplicitTool<JsonSchema | StandardSchema, unknown, unknown>): Tool {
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
    description: schema.parameters.description ?? "",
    toPositional: ({ args }, scope) => [args, scope.context()],
  };
  const definition = new Definition(shape, options);
  return new RunnableTool({
    definition: () => definition,
    invoke: ([args, ctx]) => run(args, ctx as Context),
  });
}
