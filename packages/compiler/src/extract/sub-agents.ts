import { ts } from "../typescript";

/** The type of a method's answer, where a decorator such as `@call(model, { format })` gives it a format. */
export function answerInDecorators(
  checker: ts.TypeChecker,
  method: ts.MethodDeclaration,
): ts.Type | undefined {
  const memberOf = (type: ts.Type | undefined, name: string): ts.Type | undefined => {
    const property = type?.getProperty(name);
    return property && checker.getNonNullableType(checker.getTypeOfSymbol(property));
  };
  for (const { expression } of ts.getDecorators(method) ?? []) {
    const options = ts.isCallExpression(expression) ? expression.arguments[1] : undefined;
    const format = options && memberOf(checker.getTypeAtLocation(options), "format");
    // It is the result of llm.format, a class, or a Standard Schema.
    const answer =
      memberOf(format, "~answer") ??
      format?.getConstructSignatures()[0]?.getReturnType() ??
      memberOf(memberOf(memberOf(format, "~standard"), "types"), "output");
    if (answer) return answer;
  }
  return undefined;
}
