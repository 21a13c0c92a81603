import { unwrap } from "../syntax";
import { ts } from "../typescript";
import { constantOf } from "./constants";
import { optionValue } from "./decorators";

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
