import { lastName, plainName } from "../syntax";
import { ts } from "../typescript";
import { constantOf } from "./constants";

/** A decorator on a class or a property, known by its import, so its package need not be read. */
export interface Applied {
  /** The name that it is exported under. */
  readonly name: string;
  /** Its package, or "" for one of the project's own. */
  readonly from: string;
  readonly args: readonly ts.Expression[];
}

export function decoratorsOf(checker: ts.TypeChecker, node: ts.Node): Applied[] {
  const decorators = ts.canHaveDecorators(node) ? (ts.getDecorators(node) ?? []) : [];
  return decorators.map(({ expression }) => {
    const [callee, args] = ts.isCallExpression(expression)
      ? [expression.expression, expression.arguments]
      : [expression, []];
    const isQualified = ts.isPropertyAccessExpression(callee);
    const { name, from } = originOf(
      checker,
      checker.getSymbolAtLocation(isQualified ? callee.expression : callee),
    );
    return { name: (!isQualified && name) || lastName(callee), from, args };
  });
}

function originOf(
  checker: ts.TypeChecker,
  start: ts.Symbol | undefined,
): { name?: string; from: string } {
  for (
    let symbol = start;
    symbol && symbol.flags & ts.SymbolFlags.Alias;
    symbol = checker.getImmediateAliasedSymbol(symbol)
  ) {
    const declaration = symbol.declarations?.[0];
    const statement = ts.findAncestor(
      declaration,
      (node) => ts.isImportDeclaration(node) || ts.isExportDeclaration(node),
    );
    const from = plainName(statement?.moduleSpecifier);
    if (from === undefined || from.startsWith(".")) continue;
    const { propertyName, name } = declaration as ts.ImportSpecifier;
    return { name: plainName(propertyName ?? name), from };
  }
  return { from: "" };
}

export function findApplied(
  decorators: readonly Applied[],
  from: string,
  name: string,
): Applied | undefined {
  return decorators.find((decorator) => decorator.from === from && decorator.name === name);
}

/** The expression of one key in an options literal among `args`. */
export function optionOf(args: readonly ts.Expression[], key: string): ts.Expression | undefined {
  for (const property of args
    .filter(ts.isObjectLiteralExpression)
    .flatMap(({ properties }) => properties)) {
    if (plainName(property.name) !== key) continue;
    return ts.isPropertyAssignment(property)
      ? property.initializer
      : (property.name as ts.Expression);
  }
  return undefined;
}

export function optionValue(
  checker: ts.TypeChecker,
  args: readonly ts.Expression[],
  key: string,
): unknown {
  const option = optionOf(args, key);
  return option && constantOf(checker, option);
}
