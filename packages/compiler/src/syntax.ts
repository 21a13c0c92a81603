import type { Problem } from "./problem";
import { ts } from "./typescript";

export function forEachDescendant(root: ts.Node, visit: (node: ts.Node) => void): void {
  const descend = (node: ts.Node): void => {
    visit(node);
    ts.forEachChild(node, descend);
  };
  ts.forEachChild(root, descend);
}

export function positionOf(node: ts.Node): Omit<Problem, "message"> {
  const source = node.getSourceFile();
  const { line, character } = source.getLineAndCharacterOfPosition(node.getStart());
  return { file: source.fileName, line: line + 1, column: character + 1 };
}

/** The first and last line of a class, or of a call up to its arguments, counted from 1. */
export function linesOf(node: ts.Node): [first: number, last: number] {
  const end = ts.isCallExpression(node) ? node.arguments.pos : node.end;
  return [positionOf(node).line, node.getSourceFile().getLineAndCharacterOfPosition(end).line + 1];
}

/** The columns at which a call starts and its arguments do, counted from 1. */
export function columnsOf(call: ts.CallExpression): [first: number, last: number] {
  return [
    positionOf(call).column,
    call.getSourceFile().getLineAndCharacterOfPosition(call.arguments.pos).character + 1,
  ];
}

/** Looks through parentheses, type assertions and the `(0, f)` that compilers write. */
export function unwrap(node: ts.Expression): ts.Expression {
  if (
    ts.isParenthesizedExpression(node) ||
    ts.isAssertionExpression(node) ||
    ts.isSatisfiesExpression(node) ||
    ts.isNonNullExpression(node)
  ) {
    return unwrap(node.expression);
  }
  const isSequence =
    ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.CommaToken;
  return isSequence ? unwrap(node.right) : node;
}

/** `c` for each of `c`, `a.b.c` and `function c() {}`; otherwise "". */
export function lastName(expression: ts.Expression): string {
  const node = unwrap(expression);
  if (ts.isIdentifier(node)) return node.text;
  return ts.isPropertyAccessExpression(node) || ts.isFunctionExpression(node)
    ? (node.name?.text ?? "")
    : "";
}

/** The text of a name that is not computed. */
export function plainName(name: ts.Node | undefined): string | undefined {
  return name && (ts.isIdentifier(name) || ts.isLiteralExpression(name)) ? name.text : undefined;
}

export function extendedType(
  node: ts.ClassLikeDeclaration,
): ts.ExpressionWithTypeArguments | undefined {
  return node.heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)
    ?.types[0];
}

export function hasModifier(node: ts.Declaration, flags: ts.ModifierFlags): boolean {
  return (ts.getCombinedModifierFlags(node) & flags) !== 0;
}

/** The key under which a method's signature is stamped. */
export function memberKey(member: ts.ClassElement): string | undefined {
  const name = ts.isMethodDeclaration(member) && member.body ? plainName(member.name) : undefined;
  return name !== undefined && hasModifier(member, ts.ModifierFlags.Static)
    ? `static ${name}`
    : name;
}

/** The symbol that a name stands for, through any imports. */
export function symbolAt(checker: ts.TypeChecker, name: ts.Node): ts.Symbol | undefined {
  const symbol = checker.getSymbolAtLocation(name);
  return symbol && symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
}

/** The checker's stand-in for what it could not find. It passes for `any` everywhere else. */
export function isUnresolved(type: ts.Type): boolean {
  const { intrinsicName } = type as { intrinsicName?: string };
  return intrinsicName === "error" || intrinsicName === "unresolved";
}

/** Whether a type carries one of the runtime's markers. */
export function hasMarker(
  checker: ts.TypeChecker,
  type: ts.Type,
  marker: "tool" | "context" | "response" | "format" | "format factory",
): boolean {
  const property = checker.getNonNullableType(type).getProperty("~toolscope");
  const value = property && checker.getNonNullableType(checker.getTypeOfSymbol(property));
  return value?.isStringLiteral() === true && value.value === marker;
}

/** Whether another class of its file has its name. */
export function hasNamesake(declaration: ts.ClassLikeDeclaration): boolean {
  let found = false;
  forEachDescendant(declaration.getSourceFile(), (node) => {
    found ||=
      node !== declaration && ts.isClassLike(node) && node.name?.text === declaration.name?.text;
  });
  return found;
}

/** Whether a node is, or stands in, a class or function that has type parameters. */
export function isInGeneric(node: ts.Node): boolean {
  const isGeneric = (each: ts.Node): boolean =>
    (ts.isClassLike(each) || ts.isFunctionLike(each)) && each.typeParameters !== undefined;
  return ts.findAncestor(node, isGeneric) !== undefined;
}

export function branchesOf(type: ts.Type): readonly ts.Type[] {
  return type.isUnion() ? type.types : [type];
}
