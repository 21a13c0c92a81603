import { llm } from "toolscope";
import type { Analysis } from "../extract";
import type { Draft } from "../extract/draft";
import type { Problem } from "../problem";
import { resultSchema } from "../results/schema";
import { secretsIn } from "./secrets";

/** A tool as the model will see it. */
export interface ListedTool {
  readonly name: string;
  readonly description: string;
  readonly parameters: llm.JsonSchema;
  /** What it may be sent of the result. */
  readonly returns: Draft;
  readonly strict: boolean | undefined;
  /** The class that has it, or null for a free function. */
  readonly service: string | null;
  readonly position: Omit<Problem, "message">;
}

export interface Report {
  readonly tools: ListedTool[];
  readonly errors: Problem[];
  readonly warnings: Problem[];
  /** Where a tool that leaves `strict` unset is sent without it. */
  readonly notes: Problem[];
}

/** Lists the tools that have a schema, with what the runtime would refuse and what is undescribed. */
export function report({ files }: Analysis): Report {
  const result: Report = { tools: [], errors: [], warnings: [], notes: [] };
  for (const site of [...files.values()].flat()) {
    if (site.format) continue;
    const taken = new Set<string>();
    for (const { member, position, options, outcome } of site.tools) {
      if (!("signature" in outcome)) continue;
      const { parameters } = outcome.signature;
      const {
        name = outcome.signature.name,
        description = outcome.signature.description,
        strict,
      } = options;
      const fault = nameFault(name, taken, member?.startsWith("static ") ?? false);
      if (fault) result.errors.push({ ...position, message: fault });

      if (description === "")
        result.warnings.push({
          ...position,
          message: `Tool "${name}" has no description. Add a JSDoc comment.`,
        });
      for (const [key, schema] of Object.entries(parameters.properties ?? {})) {
        if (typeof schema === "object" && schema.description) continue;
        result.warnings.push({
          ...position,
          message: `Tool "${name}", parameter "${key}" has no description. Add a @param tag.`,
        });
      }
      for (const [provider, obstacle] of Object.entries(
        strict === false ? {} : llm.strictObstacles(parameters, strict),
      )) {
        if (obstacle)
          result[strict ? "warnings" : "notes"].push({
            ...position,
            message: `Tool "${name}" cannot be strict at ${provider}: ${obstacle}.`,
          });
      }
      const reading = outcome.result!();
      const returns = resultSchema(reading);
      const secrets = [...new Set(secretsIn(returns))].map(
        (path) =>
          `Tool "${name}" sends the model "${path}", which is named like a secret. Tag the field @hidden, or declare a return type without it.`,
      );
      const gaps = reading.gaps.map(
        (gap) => `Tool "${name}" refuses a result with an object where ${gap}.`,
      );
      result.warnings.push(...[...secrets, ...gaps].map((message) => ({ ...position, message })));
      result.tools.push({
        name,
        description: description || name,
        parameters,
        returns,
        strict,
        service: member === undefined ? null : site.name,
        position,
      });
    }
  }
  return result;
}

function nameFault(name: string, taken: Set<string>, isStatic: boolean): string | undefined {
  try {
    // The runtime is the judge of what a name may be.
    llm.tool({ name, parameters: { type: "object" }, run: () => undefined });
  } catch (error) {
    return (error as Error).message;
  }
  const key = `${isStatic} ${name}`;
  if (taken.has(key)) return `Two tools of this class are named "${name}". Rename one.`;
  taken.add(key);
  return undefined;
}
