import { isDeepStrictEqual } from "node:util";
import { type Docs, docsOf, NO_DOCS } from "../docs/comment";
import { locatorOf } from "../stamp/locator";
import {
  extendedType,
  hasModifier,
  isInGeneric,
  linesOf,
  memberKey,
  plainName,
  positionOf,
} from "../syntax";
import { ts } from "../typescript";
import { describeSubject, type FoundTool, type Site } from "./found";
import { knownOptions, withGuardsChecked } from "./options";

type FindDecorator = (method: ts.MethodDeclaration) => ts.Decorator | undefined;

export function readClass(
  program: ts.Program,
  node: ts.ClassLikeDeclaration,
  toolDecorator: FindDecorator,
): Site | undefined {
  const checker = program.getTypeChecker();

  function read(method: ts.MethodDeclaration, instantiated?: ts.Signature): FoundTool {
    const name = plainName(method.name)!;
    const position = positionOf(method.name);
    const { expression } = toolDecorator(method)!;
    const options = ts.isCallExpression(expression) ? expression.arguments[0] : undefined;
    const docs = docsOf(method) ?? inheritedDocs(checker, method.parent, name) ?? NO_DOCS;
    const isOverloaded = (checker.getSymbolAtLocation(method.name)?.declarations?.length ?? 0) > 1;
    return {
      member: memberKey(method),
      position,
      inherited: instantiated !== undefined,
      abstract: hasModifier(node, ts.ModifierFlags.Abstract),
      ofGenericClass: isInGeneric(node),
      options: knownOptions(checker, options),
      outcome: isOverloaded
        ? { problems: [{ ...position, message: overloadMessage(name) }] }
        : withGuardsChecked(
            checker,
            options,
            describeSubject(program, { name, declaration: method, docs, instantiated }, node),
          ),
    };
  }

  const isTool = (member: ts.Node): member is ts.MethodDeclaration =>
    ts.isMethodDeclaration(member) &&
    memberKey(member) !== undefined &&
    toolDecorator(member) !== undefined;
  const methods = node.members.filter(isTool);
  const tools = methods.map((method) => read(method));

  const base = extendedType(node);
  for (const property of base && mayFixTypeArguments(checker, base)
    ? checker.getTypeAtLocation(base).getProperties()
    : []) {
    const method = property.declarations?.find(isTool);
    if (!method || tools.some(({ member }) => member === property.name)) continue;
    const open = read(method);
    const fixed = read(method, checker.getTypeOfSymbol(property).getCallSignatures()[0]);
    if (isGeneric(open) ? !isGeneric(fixed) : returnsOther(open, fixed)) tools.push(fixed);
  }
  if (tools.length === 0) return undefined;
  return {
    name: node.name?.text ?? "",
    lines: linesOf(node),
    locator: locatorOf(node, methods),
    tools,
  };
}

/** Whether a subclass's version of a tool has another return type, or may have once more is read. */
function returnsOther({ outcome: open }: FoundTool, { outcome: fixed }: FoundTool): boolean {
  return (
    "signature" in open &&
    "signature" in fixed &&
    (fixed.result!().incomplete ||
      !isDeepStrictEqual(open.signature.result, fixed.signature.result))
  );
}

function mayFixTypeArguments(
  checker: ts.TypeChecker,
  base: ts.ExpressionWithTypeArguments,
): boolean {
  return (checker.getTypeAtLocation(base) as ts.TypeReference).typeArguments !== undefined;
}

/** Whether a tool has no schema only because its class's type parameters are open. */
export function isGeneric({ outcome }: FoundTool): boolean {
  return (
    "problems" in outcome && outcome.problems.every((problem) => problem.cure === "type arguments")
  );
}

export function overloadMessage(name: string): string {
  return `Tool "${name}" has overloads, but a tool has one set of parameters. Give it one signature.`;
}

function inheritedDocs(checker: ts.TypeChecker, owner: ts.Node, name: string): Docs | undefined {
  const clauses =
    ts.isClassLike(owner) || ts.isInterfaceDeclaration(owner) ? (owner.heritageClauses ?? []) : [];
  for (const base of clauses.flatMap((clause) => clause.types)) {
    const declaration = checker.getTypeAtLocation(base).getProperty(name)?.declarations?.[0];
    const docs =
      declaration && (docsOf(declaration) ?? inheritedDocs(checker, declaration.parent, name));
    if (docs) return docs;
  }
  return undefined;
}
