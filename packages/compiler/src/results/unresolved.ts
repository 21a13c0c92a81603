import { isUnresolved, symbolAt } from "../syntax";
import { ts } from "../typescript";

/**
 * Finds what a type was made from but the checker could not find. That does not always show in the
 * type: `Omit<Missing, "id">` has an index signature, and a callback's parameter is a plain `any`.
 */
export class UnresolvedFinder {
  /** Declarations that were followed to their end with nothing found. */
  readonly #clean = new Set<ts.Node>();

  constructor(private readonly checker: ts.TypeChecker) {}

  /** The first such name behind the type of a property, or behind what a function returns. */
  behind(declaration: ts.Node): string | undefined {
    // A Set is also iterated over what is added to it meanwhile.
    const reached = new Set([declaration]);
    const visit = (node: ts.Node): string | undefined => {
      // The members of a written object type are left to their turn.
      if (ts.isTypeElement(node) || ts.isClassElement(node)) return undefined;
      if (ts.isAssertionExpression(node) && !ts.isConstTypeReference(node.type))
        return visit(node.type);
      if (ts.isFunctionLike(node) && "body" in node) return void reached.add(node);
      if (!ts.isIdentifier(node)) return ts.forEachChild(node, visit);
      const found = this.#declarationsOf(node);
      if (!found) return node.text;
      for (const each of found) reached.add(each);
      return undefined;
    };
    for (const each of reached) {
      if (this.#clean.has(each) || each.getSourceFile().hasNoDefaultLib) continue;
      for (const source of sourcesOf(each)) {
        const name = visit(source);
        if (name !== undefined) return name;
      }
    }
    for (const each of reached) this.#clean.add(each);
    return undefined;
  }

  /** Undefined if the name does not resolve. */
  #declarationsOf(name: ts.Identifier): readonly ts.Node[] | undefined {
    const { checker } = this;
    const { parent } = name;
    let symbol = symbolAt(checker, name);
    if (ts.isShorthandPropertyAssignment(parent)) {
      symbol = checker.getShorthandAssignmentValueSymbol(parent);
      if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
    } else if (ts.isPropertyAssignment(parent) && parent.name === name) return [];
    if (symbol?.declarations?.length) return symbol.declarations;
    const isKey = ts.isNamedTupleMember(parent) || name.text === "const";
    return !isKey && isUnresolved(checker.getTypeAtLocation(name)) ? undefined : [];
  }
}

/** The syntax from which a declaration gets its type, or a function its return type. */
function sourcesOf(declaration: ts.Node): readonly ts.Node[] {
  if (ts.isClassLike(declaration) || ts.isInterfaceDeclaration(declaration)) {
    return (declaration.heritageClauses ?? []).filter(
      ({ token }) => token === ts.SyntaxKind.ExtendsKeyword,
    );
  }
  if (ts.isBindingElement(declaration)) return sourcesOf(declaration.parent.parent);
  const { type, initializer, body } = declaration as Partial<
    Record<"type" | "initializer" | "body", ts.Node>
  >;
  if (type) return [type];
  if (ts.isFunctionLike(declaration)) return body ? returnedBy(body) : [];
  if (initializer) return [initializer];
  if (ts.isShorthandPropertyAssignment(declaration)) return [declaration.name];
  // A callback's parameter is typed by the call, and a loop's variable by what it goes over.
  const giver = declaration.parent?.parent;
  if (ts.isParameter(declaration) && giver && ts.isCallExpression(giver)) return [giver.expression];
  return giver && ts.isForOfStatement(giver) ? [giver.expression] : [];
}

function returnedBy(body: ts.Node): ts.Node[] {
  if (!ts.isBlock(body)) return [body];
  const found: ts.Node[] = [];
  const visit = (node: ts.Node): void => {
    if (ts.isReturnStatement(node) && node.expression) found.push(node.expression);
    else if (!ts.isFunctionLike(node)) ts.forEachChild(node, visit);
  };
  ts.forEachChild(body, visit);
  return found;
}
