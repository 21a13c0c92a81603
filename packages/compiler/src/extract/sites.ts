import { forEachDescendant, hasMarker, isUnresolved, lastName, symbolAt, unwrap } from "../syntax";
import { ts } from "../typescript";
import type { Site } from "./found";
import { readFunction } from "./functions";
import { readClass } from "./methods";

export interface FileSites {
  readonly sites: Site[];
  /** Whether something that may be `tool` could not be resolved. */
  readonly incomplete: boolean;
}

/** Finds a file's tools by the type of what is applied, so renames and re-exports make no difference. */
export function findSites(program: ts.Program, source: ts.SourceFile): FileSites {
  const checker = program.getTypeChecker();
  const sites: Site[] = [];
  let incomplete = false;

  function isTool(expression: ts.Expression): boolean {
    const type = checker.getTypeAtLocation(expression);
    if (isUnresolved(type) && /tool/i.test(lastName(expression))) incomplete = true;
    return hasMarker(checker, type, "tool");
  }

  function toolDecorator(method: ts.MethodDeclaration): ts.Decorator | undefined {
    return ts
      .getDecorators(method)
      ?.find(
        ({ expression }) =>
          (ts.isCallExpression(expression) && isTool(expression.expression)) || isTool(expression),
      );
  }

  // Asking for the type of every callee would check the whole file.
  function isToolCall(call: ts.CallExpression): boolean {
    const expression = unwrap(call.expression);
    const name = ts.isIdentifier(expression)
      ? `${expression.text} ${symbolAt(checker, expression)?.name}`
      : lastName(expression);
    return /tool/i.test(name) && isTool(expression);
  }

  forEachDescendant(source, (node) => {
    let site: Site | undefined;
    if (ts.isClassLike(node)) site = readClass(program, node, toolDecorator);
    else if (ts.isCallExpression(node) && node.arguments[0] && isToolCall(node))
      site = readFunction(program, node);
    if (site) sites.push(site);
  });
  return { sites, incomplete };
}
