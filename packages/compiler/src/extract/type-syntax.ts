import { isUnresolved, plainName, symbolAt } from "../syntax";
import { ts } from "../typescript";
import { literalOf } from "./constants";

// The checker forgets three things that only the written type can tell: the order of a union,
// the comments on an alias of a primitive, and that a name inside it did not resolve.

function referencedName(node: ts.Node): ts.Node | undefined {
  if (ts.isTypeReferenceNode(node)) return node.typeName;
  if (ts.isExpressionWithTypeArguments(node)) return node.expression;
  if (ts.isImportTypeNode(node)) return node.qualifier;
  return ts.isTypeQueryNode(node) ? node.exprName : undefined;
}

/** Visits a written type and what it names, in order. Members of object types are left to their turn. */
function walk(checker: ts.TypeChecker, root: ts.Node, visit: (node: ts.Node) => void): void {
  const seen = new Set<ts.Node>();
  const descend = (node: ts.Node): void => {
    if (seen.has(node) || node.getSourceFile().hasNoDefaultLib) return;
    seen.add(node);
    visit(node);
    if (
      ts.isTypeElement(node) ||
      ts.isClassElement(node) ||
      ts.isDecorator(node) ||
      ts.isBlock(node)
    )
      return;
    const name = referencedName(node);
    if (name)
      symbolAt(checker, name)
        ?.declarations?.filter((declaration) => !ts.isSourceFile(declaration))
        .forEach(descend);
    ts.forEachChild(node, descend);
  };
  descend(root);
}

/** The first name in a written type that the checker could not find. */
export function findUnresolved(checker: ts.TypeChecker, root: ts.Node): ts.Node | undefined {
  let found: ts.Node | undefined;
  walk(checker, root, (node) => {
    const name = referencedName(node);
    if (found || !name || ts.isConstTypeReference(node)) return;
    const isValue = ts.isExpressionWithTypeArguments(node) && ts.isClassLike(node.parent.parent);
    if (isValue && (node.parent as ts.HeritageClause).token === ts.SyntaxKind.ImplementsKeyword)
      return;
    if (isUnresolved(checker.getTypeAtLocation(isValue ? name : node))) found = name;
  });
  return found;
}

/** Sorts a union's members as they were written in `written`, nearest first. */
export function inWrittenOrder(
  checker: ts.TypeChecker,
  members: readonly ts.Type[],
  written: readonly ts.Node[],
): ts.Type[] {
  const identity = (type: ts.Type): unknown => literalOf(checker, type) ?? type;
  const order = new Set<unknown>();
  const mentioned = new Set<unknown>();
  for (const root of written) {
    walk(checker, root, (node) => {
      if (ts.isTypeNode(node) || ts.isEnumMember(node) || ts.isLiteralExpression(node)) {
        const type = checker.getTypeAtLocation(node);
        order.add(identity(type));
        if (type.symbol) mentioned.add(type.symbol);
      }
      // For `keyof` and for `T["key"]`.
      if (
        ts.isPropertySignature(node) ||
        ts.isPropertyAssignment(node) ||
        ts.isPropertyDeclaration(node)
      ) {
        mentioned.add(plainName(node.name));
        const type = ts.isPropertyAssignment(node) ? undefined : node.type;
        for (const member of type && ts.isUnionTypeNode(type) ? type.types : type ? [type] : []) {
          mentioned.add(identity(checker.getTypeFromTypeNode(member)));
        }
      }
    });
  }
  const ranks = new Map([...new Set([...order, ...mentioned])].map((key, rank) => [key, rank]));
  const rank = (type: ts.Type): number =>
    ranks.get(identity(type)) ?? ranks.get(type.symbol) ?? ranks.size;
  // The checker's own order depends on what it happened to read first, so ties go by name.
  const name = (type: ts.Type): string => checker.typeToString(type);
  return members.toSorted(
    (a, b) => rank(a) - rank(b) || name(a).localeCompare(name(b), "en", { numeric: true }),
  );
}

export interface Written {
  /** What is left once parentheses, `readonly` and aliases are looked through. */
  readonly node: ts.TypeNode | undefined;
  /** The aliases on the way, outermost first. */
  readonly aliases: readonly ts.TypeAliasDeclaration[];
}

export function expandAliases(checker: ts.TypeChecker, start: ts.TypeNode | undefined): Written {
  const aliases: ts.TypeAliasDeclaration[] = [];
  let node = start;
  while (node) {
    const isReadonly =
      ts.isTypeOperatorNode(node) && node.operator === ts.SyntaxKind.ReadonlyKeyword;
    if (
      isReadonly ||
      ts.isParenthesizedTypeNode(node) ||
      ts.isNamedTupleMember(node) ||
      ts.isOptionalTypeNode(node)
    ) {
      node = (node as ts.ParenthesizedTypeNode).type;
      continue;
    }
    const name = referencedName(node);
    const alias = name && symbolAt(checker, name)?.declarations?.find(ts.isTypeAliasDeclaration);
    if (!alias || alias.typeParameters || aliases.includes(alias)) break;
    aliases.push(alias);
    node = alias.type;
  }
  return { node, aliases };
}

/** Where `node` writes the member, element or value type `inner`. */
export function writtenPart(
  checker: ts.TypeChecker,
  node: ts.TypeNode | undefined,
  inner: ts.Type,
  index = -1,
): ts.TypeNode | undefined {
  if (!node) return undefined;
  let parts: readonly (ts.TypeNode | undefined)[] = [];
  if (ts.isUnionTypeNode(node)) parts = node.types;
  else if (ts.isArrayTypeNode(node)) parts = [node.elementType];
  else if (ts.isTupleTypeNode(node)) parts = [node.elements.at(index)];
  else if (ts.isTypeReferenceNode(node)) parts = [node.typeArguments?.at(-1)];
  else if (ts.isTypeLiteralNode(node))
    parts = [node.members.find(ts.isIndexSignatureDeclaration)?.type];

  const wanted = checker.getNonNullableType(inner);
  for (const part of parts) {
    if (!part) continue;
    const type = checker.getTypeFromTypeNode(part);
    if (type.isUnion() && ts.isUnionTypeNode(node)) {
      const nested = writtenPart(checker, expandAliases(checker, part).node, inner);
      if (nested) return nested;
    } else if (checker.getNonNullableType(type) === wanted) return part;
  }
  return undefined;
}
