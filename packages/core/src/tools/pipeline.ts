import {
  isMeantForModel,
  messageOf,
  ToolArgumentsError,
  ToolExecutionError,
  ToolNotFoundError,
  ToolTimeoutError,
} from "../errors";
import type { ToolCall } from "../messages/content";
import { ToolOutput } from "../messages/tool-output";
import type { Finished } from "../schema/explicit-schema";
import { refusal } from "../schema/parse-arguments";
import { type Context, RunScope } from "./context";
import type { Definition } from "./definition";
import { type Around, Seam } from "./seam";

/** A tool's definition with the code to run. Only the pipeline calls `invoke`. */
export interface Runnable {
  definition(): Definition;
  invoke(args: unknown[]): unknown;
}

/** One tool call on its way into the pipeline. */
export interface ToolRun {
  readonly toolCall: ToolCall;
  readonly ctx: Context | undefined;
}

export type ToolMiddleware = Around<ToolRun, ToolOutput>;

// It wraps the whole pipeline: no layer can get unchecked arguments to a tool, and what a layer
// throws rejects instead of becoming a result.
export const toolSeam = new Seam<ToolRun, ToolOutput>();

/** Every way of running a tool ends here. */
export function runToolCall(
  offered: ReadonlyMap<string, Runnable>,
  toolCall: ToolCall,
  ctx: Context | undefined,
  middleware: readonly ToolMiddleware[],
): Promise<ToolOutput> {
  return toolSeam.run({ toolCall, ctx }, middleware, (run) => pipeline(offered, run));
}

async function pipeline(
  offered: ReadonlyMap<string, Runnable>,
  { toolCall, ctx }: ToolRun,
): Promise<ToolOutput> {
  const tool = offered.get(toolCall.name);
  if (!tool) return failed(toolCall, new ToolNotFoundError(toolCall.name, [...offered.keys()]));

  const definition = tool.definition();
  // A class that cannot be found is the app's fault, so it rejects like a missing schema.
  const preparing = definition.prepare();
  if (preparing) await preparing;

  const { name, shape, timeoutMs } = definition;
  const scope = new RunScope(ctx);
  try {
    let checked = readArguments(definition, toolCall);
    if (isThenable(checked)) checked = await within(timeoutMs, checked, name, scope);
    if ("faults" in checked) {
      const { faults, ...options } = checked;
      return failed(toolCall, new ToolArgumentsError(name, faults, options));
    }

    let result = tool.invoke(shape.toPositional(checked, scope));
    if (isThenable(result)) result = await within(timeoutMs, result, name, scope);
    return new ToolOutput({ id: toolCall.id, name, result });
  } catch (thrown) {
    if (thrown instanceof Expired) return failed(toolCall, thrown.error);
    const error = new ToolExecutionError(name, messageOf(thrown), { cause: thrown });
    return failed(
      toolCall,
      error,
      isMeantForModel(thrown) ? error.message : `Tool "${name}" failed.`,
    );
  }
}

function readArguments(
  { reader, shape }: Definition,
  toolCall: ToolCall,
): Finished | Promise<Finished> {
  if (toolCall.cutOff) return refusal("were cut off when the reply ended early");
  const read = reader.read(toolCall.args);
  return isThenable(read) || "faults" in read || !shape.finish ? read : shape.finish(read.args);
}

function failed(
  { id, name }: ToolCall,
  error: ToolExecutionError | ToolNotFoundError,
  notice = error.message,
): ToolOutput {
  return new ToolOutput({ id, name, result: notice, error });
}

function isThenable<Value>(value: Value | PromiseLike<Value>): value is PromiseLike<Value> {
  return typeof (value as Partial<PromiseLike<Value>> | null | undefined)?.then === "function";
}

/** Tells this run's own timeout from a ToolTimeoutError that the tool passed up. */
class Expired {
  constructor(readonly error: ToolTimeoutError) {}
}

function within<Value>(
  timeoutMs: number,
  work: PromiseLike<Value>,
  toolName: string,
  scope: RunScope,
): Promise<Value> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      const error = new ToolTimeoutError(toolName, timeoutMs);
      reject(new Expired(error));
      scope.abort(error);
    }, timeoutMs);
    void Promise.resolve(work)
      .then(resolve, reject)
      .then(() => clearTimeout(timer));
  });
}
