import { plainName, symbolAt, unwrap } from "../syntax";
import { ts } from "../typescript";

const ARITHMETIC = new Map<ts.SyntaxKind, (left: number, right: number) => number>([
  [ts.SyntaxKind.PlusToken, (left, right) => left + right],
  [ts.SyntaxKind.MinusToken, (left, right) => left - right],
  [ts.SyntaxKind.AsteriskToken, (left, right) => left * right],
  [ts.SyntaxKind.SlashToken, (left, right) => left / right],
]);

/** The JSON value of a literal type, or undefined for any other type. */
export function literalOf(
  checker: ts.TypeChecker,
  type: ts.Type,
): string | number | boolean | undefined {
  if (type.isStringLiteral() || type.isNumberLiteral()) return type.value;
  return type.flags & ts.TypeFlags.BooleanLiteral
    ? checker.typeToString(type) === "true"
    : undefined;
}

/** The JSON value of an expression, or undefined if that is not known without running it. */
export function constantOf(checker: ts.TypeChecker, expression: ts.Expression, depth = 0): unknown {
  const node = unwrap(expression);
  const inner = (child: ts.Expression): unknown =>
    depth < 16 ? constantOf(checker, child, depth + 1) : undefined;

  if (node.kind === ts.SyntaxKind.NullKeyword) return null;
  if (ts.isBigIntLiteral(node)) return BigInt(node.text.slice(0, -1)).toString();
  if (ts.isArrayLiteralExpression(node)) {
    const items = node.elements.map((item) => (ts.isSpreadElement(item) ? undefined : inner(item)));
    return items.includes(undefined) ? undefined : items;
  }
  if (ts.isObjectLiteralExpression(node)) {
    const entries = node.properties.map((property) =>
      ts.isPropertyAssignment(property)
        ? [plainName(property.name), inner(property.initializer)]
        : [undefined],
    );
    return entries.flat().includes(undefined)
      ? undefined
      : Object.fromEntries(entries as [string, unknown][]);
  }
  if (ts.isBinaryExpression(node)) {
    const [left, right] = [inner(node.left), inner(node.right)];
    if (typeof left !== "number" || typeof right !== "number") return undefined;
    const result = ARITHMETIC.get(node.operatorToken.kind)?.(left, right);
    return Number.isFinite(result) ? result : undefined;
  }

  const literal = literalOf(checker, checker.getTypeAtLocation(node));
  if (literal !== undefined) return literal;
  const declaration = symbolAt(checker, node)?.valueDeclaration;
  const isConstant =
    declaration &&
    ts.isVariableDeclaration(declaration) &&
    ts.getCombinedNodeFlags(declaration) & ts.NodeFlags.Const;
  return isConstant && declaration.initializer ? inner(declaration.initializer) : undefined;
}
