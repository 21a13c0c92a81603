import { isAmbient, locatorOf } from "../stamp/locator";
import {
  forEachDescendant,
  linesOf,
  hasMarker,
  isUnresolved,
  lastName,
  symbolAt,
  unwrap,
} from "../syntax";
import { ts } from "../typescript";
import { type FormatClassSite, readFormatCall, readFormatClasses } from "./formats";
import type { Site } from "./found";
import { readFunction } from "./functions";
import { readClass } from "./methods";
import { hasTransformerDecorators } from "./transforms";

const LIKELY_NAMES = { tool: /tool/i, "format factory": /format/i };

export interface FileSites {
  readonly sites: Site[];
  readonly formatClasses: FormatClassSite[];
  /** Whether something that may be a tool or a format could not be resolved. */
  readonly incomplete: boolean;
}

/** Finds a file's tools and formats by the type of what is applied, so renames and re-exports make no difference. */
export function findSites(program: ts.Program, source: ts.SourceFile): FileSites {
  const checker = program.getTypeChecker();
  const sites: Site[] = [];
  const formatClasses: FormatClassSite[] = [];
  let incomplete = false;

  function isMarked(expression: ts.Expression, marker: "tool" | "format factory"): boolean {
    const type = checker.getTypeAtLocation(expression);
    if (isUnresolved(type) && LIKELY_NAMES[marker].test(lastName(expression))) incomplete = true;
    return hasMarker(checker, type, marker);
  }
  const isTool = (expression: ts.Expression): boolean => isMarked(expression, "tool");

  function toolDecorator(method: ts.MethodDeclaration): ts.Decorator | undefined {
    return ts
      .getDecorators(method)
      ?.find(
        ({ expression }) =>
          (ts.isCallExpression(expression) && isTool(expression.expression)) || isTool(expression),
      );
  }

  // Asking for the type of every callee would check the whole file.
  function isCallOf(call: ts.CallExpression, marker: keyof typeof LIKELY_NAMES): boolean {
    const expression = unwrap(call.expression);
    const name = ts.isIdentifier(expression)
      ? `${expression.text} ${symbolAt(checker, expression)?.name}`
      : lastName(expression);
    return LIKELY_NAMES[marker].test(name) && isMarked(expression, marker);
  }

  // With no type argument, an unresolved `date.format()` is not worth reading more sources for.
  const isFormatCall = (call: ts.CallExpression): boolean =>
    call.typeArguments
      ? isCallOf(call, "format factory")
      : lastName(call.expression) === "format" &&
        hasMarker(checker, checker.getTypeAtLocation(call.expression), "format factory");

  forEachDescendant(source, (node) => {
    let site: Site | undefined;
    if (ts.isClassLike(node)) site = readClass(program, node, toolDecorator);
    else if (ts.isCallExpression(node) && node.arguments[0] && isCallOf(node, "tool"))
      site = readFunction(program, node);
    else if (ts.isCallExpression(node) && isFormatCall(node)) {
      const read = readFormatCall(program, node);
      if (read === "incomplete") incomplete = true;
      else site = read;
    } else formatClasses.push(...readFormatClasses(program, node));
    if (site) sites.push(site);
    if (ts.isClassLike(node) && hasTransformerDecorators(checker, node) && !isAmbient(node)) {
      const name = node.name?.text ?? "";
      sites.push({
        decorated: true,
        name,
        lines: linesOf(node),
        locator: locatorOf(node, []),
        tools: [],
      });
    }
  });
  return { sites, formatClasses, incomplete };
}
