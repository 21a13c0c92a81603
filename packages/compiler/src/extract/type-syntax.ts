import { isUnresolved, plainName, symbolAt } from "../syntax";
import { ts } from "../typescript";
import { literalOf } from "./constants";

/** The types that stand for no value. */
export const ABSENT = ts.TypeFlags.Undefined | ts.TypeFlags.Void | ts.TypeFlags.Never;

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

/** What each type parameter was written as, where a generic type was used. */
export type TypeArguments = ReadonlyMap<ts.Node, ts.TypeNode>;

export interface Written {
  /** What is left once parentheses, aliases and the like are looked through. */
  readonly node: ts.TypeNode | undefined;
  /** The aliases and properties on the way that stand for this very type, outermost first. */
  readonly documented: readonly ts.Node[];
  readonly typeArguments: TypeArguments;
}

const TRANSPARENT = /^(NonNullable|Readonly|Partial|Required)$/;
const CONTAINER = /^(Readonly)?(Array|Set|Map)$|^Record$/;

export function expand(
  checker: ts.TypeChecker,
  type: ts.Type,
  start: ts.TypeNode | undefined,
  outer: TypeArguments,
): Written {
  const documented: ts.Node[] = [];
  const seen = new Set<ts.Node>();
  let typeArguments = outer;

  function step(node: ts.TypeNode): ts.TypeNode | undefined {
    const isReadonly =
      ts.isTypeOperatorNode(node) && node.operator === ts.SyntaxKind.ReadonlyKeyword;
    if (
      isReadonly ||
      ts.isParenthesizedTypeNode(node) ||
      ts.isNamedTupleMember(node) ||
      ts.isOptionalTypeNode(node)
    ) {
      return (node as ts.ParenthesizedTypeNode).type;
    }
    const declaration = declarationBehind(checker, node);
    const given = (node as ts.TypeReferenceNode).typeArguments ?? [];
    if (!declaration || ts.isTypeParameterDeclaration(declaration))
      return declaration && typeArguments.get(declaration);
    if (declaration.getSourceFile().hasNoDefaultLib)
      return TRANSPARENT.test(referencedName(node)?.getText() ?? "") ? given[0] : undefined;

    const parameters = (declaration as ts.TypeAliasDeclaration).typeParameters ?? [];
    const bound = given.map(
      (each, index) =>
        [parameters[index]!, typeArguments.get(declarationBehind(checker, each)!) ?? each] as const,
    );
    if (bound.length > 0) typeArguments = new Map([...typeArguments, ...bound]);
    if (ts.isInterfaceDeclaration(declaration) || ts.isClassLike(declaration)) return undefined;
    const inner = (declaration as ts.TypeAliasDeclaration).type as ts.TypeNode | undefined;
    if (inner && overlaps(checker.getTypeFromTypeNode(node), type)) documented.push(declaration);
    return inner;
  }

  const overlaps = (a: ts.Type, b: ts.Type): boolean =>
    checker.getNonNullableType(a) === checker.getNonNullableType(b);
  let node = start;
  for (let next = start; next && !seen.has(next); next = step(next)) seen.add((node = next));
  return { node, documented, typeArguments };
}

function declarationBehind(checker: ts.TypeChecker, node: ts.TypeNode): ts.Declaration | undefined {
  if (ts.isIndexedAccessTypeNode(node)) {
    const key = literalOf(checker, checker.getTypeFromTypeNode(node.indexType));
    return checker.getTypeFromTypeNode(node.objectType).getProperty(String(key))?.declarations?.[0];
  }
  const name = ts.isTypeQueryNode(node) ? undefined : referencedName(node);
  return (
    name && symbolAt(checker, name)?.declarations?.find((each) => !ts.isVariableDeclaration(each))
  );
}

/** Where `node` writes the member, element or value type `inner`. */
export function writtenPart(
  checker: ts.TypeChecker,
  node: ts.TypeNode | undefined,
  inner: ts.Type,
  index = -1,
): ts.TypeNode | undefined {
  if (!node) return undefined;
  if (ts.isArrayTypeNode(node)) return node.elementType;
  if (ts.isTupleTypeNode(node)) {
    const element = node.elements.at(index);
    return element && ts.isRestTypeNode(element)
      ? writtenPart(checker, element.type, inner)
      : element;
  }
  if (ts.isTypeReferenceNode(node) && CONTAINER.test(node.typeName.getText()))
    return node.typeArguments?.at(-1);
  if (ts.isTypeLiteralNode(node)) return node.members.find(ts.isIndexSignatureDeclaration)?.type;
  if (!ts.isUnionTypeNode(node)) return undefined;

  for (const part of node.types) {
    const type = checker.getTypeFromTypeNode(part);
    if (type === inner) return part;
    const nested = type.isUnion()
      ? writtenPart(checker, expand(checker, type, part, new Map()).node, inner)
      : undefined;
    if (nested) return nested;
  }
  // In `T | null`, only the type parameter can be meant.
  const [generic, rival] = node.types.filter(
    (part) => !ts.isLiteralTypeNode(part) && part.kind !== ts.SyntaxKind.UndefinedKeyword,
  );
  return rival || inner.flags & ts.TypeFlags.Null ? undefined : generic;
}
