import { forEachDescendant, hasModifier, lastName, memberKey, plainName, unwrap } from "../syntax";
import { ts } from "../typescript";

export type SiteNode = ts.ClassLikeDeclaration | ts.CallExpression;

/** What a site has in common with its compiled form. Compilers rename classes, but not methods. */
type Likeness =
  { readonly members: readonly string[] } | { readonly callee: string; readonly argument: string };

/** Finds a site again in any compiler's output: it is the nth of the nodes that look like it. */
export interface Locator {
  readonly likeness: Likeness;
  readonly index: number;
  readonly count: number;
  /** For each function, to notice output that is older than its source. */
  readonly parameters: readonly Parameters[];
}

interface Parameters {
  readonly names: readonly string[];
  readonly isAsync: boolean;
}

export function locatorOf(node: SiteNode, functions: readonly ts.SignatureDeclaration[]): Locator {
  const likeness = ts.isCallExpression(node)
    ? { callee: calleeName(node), argument: argumentKind(node) }
    : { members: functions.map((method) => memberKey(method as ts.MethodDeclaration)!) };
  const alike = nodesLike(node.getSourceFile(), likeness);
  return {
    likeness,
    index: alike.indexOf(node),
    count: alike.length,
    parameters: functions.map(parametersOf),
  };
}

/** The site's node in `source`, or undefined if `source` was not compiled from the same code. */
export function locate(
  source: ts.SourceFile,
  { likeness, index, count, parameters }: Locator,
): SiteNode | undefined {
  const alike = nodesLike(source, likeness);
  const node = alike.length === count ? alike[index] : undefined;
  if (!node || parameters.length === 0) return node;
  const functions =
    "members" in likeness
      ? likeness.members.map((key) =>
          (node as ts.ClassLikeDeclaration).members.find((member) => memberKey(member) === key),
        )
      : [unwrap((node as ts.CallExpression).arguments[0]!)];
  return parameters.every((expected, at) =>
    agrees(expected, parametersOf(functions[at] as ts.SignatureDeclaration)),
  )
    ? node
    : undefined;
}

const indexes = new WeakMap<ts.SourceFile, SiteNode[]>();

function nodesLike(source: ts.SourceFile, likeness: Likeness): SiteNode[] {
  let nodes = indexes.get(source);
  if (!nodes) {
    const found: SiteNode[] = (nodes = []);
    forEachDescendant(source, (node) => {
      if (ts.isCallExpression(node) || (ts.isClassLike(node) && !isAmbient(node))) found.push(node);
    });
    indexes.set(source, nodes);
  }
  return nodes.filter((node) => {
    if ("members" in likeness) {
      if (ts.isCallExpression(node)) return false;
      const keys = new Set(node.members.map(memberKey));
      return likeness.members.every((key) => keys.has(key));
    }
    return (
      ts.isCallExpression(node) &&
      calleeName(node) === likeness.callee &&
      argumentKind(node) === likeness.argument
    );
  });
}

/** Such a class is only declared, and so is not in the compiled code. */
export function isAmbient(node: ts.Node): boolean {
  return (
    ts.findAncestor(node, (each) =>
      hasModifier(each as ts.Declaration, ts.ModifierFlags.Ambient),
    ) !== undefined
  );
}

/** A renamed import counts by its original name, which is how CommonJS output spells it. */
function calleeName(call: ts.CallExpression): string {
  const name = lastName(call.expression);
  if (!ts.isIdentifier(unwrap(call.expression))) return name;
  for (const statement of call.getSourceFile().statements) {
    const bindings = ts.isImportDeclaration(statement)
      ? statement.importClause?.namedBindings
      : undefined;
    const renamed =
      bindings &&
      ts.isNamedImports(bindings) &&
      bindings.elements.find((each) => each.name.text === name);
    if (renamed) return renamed.propertyName?.text ?? name;
  }
  return name;
}

/** Coarse on purpose: compilers rename functions and imports. */
function argumentKind({ arguments: [first] }: ts.CallExpression): string {
  if (!first) return "none";
  const argument = unwrap(first);
  if (ts.isFunctionExpression(argument) || ts.isArrowFunction(argument)) return "inline";
  return lastName(argument) === "" ? "other" : "named";
}

function parametersOf(fn: ts.SignatureDeclaration): Parameters {
  const names = fn.parameters
    .map(({ name }) => plainName(name) ?? "")
    .filter((name) => name !== "this");
  return { names, isAsync: hasModifier(fn, ts.ModifierFlags.Async) };
}

function agrees(source: Parameters, output: Parameters): boolean {
  // Lowering an async function moves its parameters.
  if (source.isAsync && !output.isAsync) return true;
  // Compilers add a number to a name that shadows another.
  const sameName = (name: string, at: number): boolean =>
    name === "" ||
    (output.names[at]!.startsWith(name) && /^_?\d*$/.test(output.names[at]!.slice(name.length)));
  return source.names.length === output.names.length && source.names.every(sameName);
}
