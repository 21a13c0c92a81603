import { positionOf, unwrap } from "../syntax";
import { ts } from "../typescript";
import { constantOf } from "./constants";
import { optionValue } from "./decorators";
import type { Outcome } from "./found";

/** A tool's options, as far as they are known without running the program. */
export interface KnownOptions {
  readonly name?: string;
  readonly description?: string;
  readonly strict?: boolean;
}

export function knownOptions(
  checker: ts.TypeChecker,
  expression: ts.Expression | undefined,
): KnownOptions {
  if (!expression) return {};
  const whole = constantOf(checker, expression) as Record<string, unknown> | undefined;
  const read = (key: string): unknown =>
    whole?.[key] ?? optionValue(checker, [unwrap(expression)], key);
  return {
    name: read("name"),
    description: read("description"),
    strict: read("strict"),
  } as KnownOptions;
}

/**
 * TypeScript cannot check an annotation of `args` against the tool. A name that is no parameter
 * reads as undefined, which could let a call past its guard. So does one whose default the method
 * computes.
 */
export function withGuardsChecked(
  checker: ts.TypeChecker,
  options: ts.Expression | undefined,
  outcome: Outcome,
): Outcome {
  if (!options || "problems" in outcome) return outcome;
  const { name, parameters, computedDefaults = [] } = outcome.signature;
  const problems = ["authorize", "write"].flatMap((key) => {
    const guard = checker.getTypeAtLocation(options).getProperty(key);
    const request = guard && checker.getTypeOfSymbol(guard).getCallSignatures()[0]?.parameters[0];
    const args = request && checker.getTypeOfSymbol(request).getProperty("args");
    const expected = args ? checker.getTypeOfSymbol(args).getProperties() : [];
    return expected.flatMap(({ name: arg, flags }) => {
      const isStray =
        !(flags & ts.SymbolFlags.Optional) && !Object.hasOwn(parameters.properties ?? {}, arg);
      const fault = computedDefaults.includes(arg)
        ? `whose default is computed by the method, after ${key} has seen undefined. Make the parameter required, or its default a constant string, number, boolean or null.`
        : isStray && "which is not one of its parameters. Correct the name.";
      return fault
        ? {
            ...positionOf(options),
            message: `Tool "${name}": its ${key} expects args.${arg}, ${fault}`,
          }
        : [];
    });
  });
  return problems.length > 0 ? { problems } : outcome;
}
