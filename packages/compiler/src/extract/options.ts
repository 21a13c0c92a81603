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
 * reads as undefined, which could let a call past its guard.
 */
export function withGuardsChecked(
  checker: ts.TypeChecker,
  options: ts.Expression | undefined,
  outcome: Outcome,
): Outcome {
  if (!options || "problems" in outcome) return outcome;
  const { name, parameters } = outcome.signature;
  const problems = ["authorize", "write"].flatMap((key) => {
    const guard = checker.getTypeAtLocation(options).getProperty(key);
    const request = guard && checker.getTypeOfSymbol(guard).getCallSignatures()[0]?.parameters[0];
    const args = request && checker.getTypeOfSymbol(request).getProperty("args");
    const strays = (args ? checker.getTypeOfSymbol(args).getProperties() : []).filter(
      (each) =>
        !(each.flags & ts.SymbolFlags.Optional) &&
        !Object.hasOwn(parameters.properties ?? {}, each.name),
    );
    return strays.map((stray) => ({
      ...positionOf(options),
      message: `Tool "${name}": its ${key} expects args.${stray.name}, which is not one of its parameters. Correct the name.`,
    }));
  });
  return problems.length > 0 ? { problems } : outcome;
}
