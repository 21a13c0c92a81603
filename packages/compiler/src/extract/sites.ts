import { type Docs, docsOf, NO_DOCS } from "../docs/comment";
import type { Problem } from "../problem";
import { type Locator, locatorOf } from "../stamp/locator";
import {
  forEachDescendant,
  hasMarker,
  isUnresolved,
  lastName,
  linesOf,
  memberKey,
  plainName,
  positionOf,
  symbolAt,
  unwrap,
} from "../syntax";
import { ts } from "../typescript";
import { type Outcome, readSignature } from "./signature";

/** A class with `@tool` methods, or one `llm.tool(fn)` call. */
export interface Site {
  /** The class's or function's own name, or "". */
  readonly name: string;
  readonly lines: readonly [first: number, last: number];
  readonly locator: Locator;
  readonly tools: readonly FoundTool[];
}

export interface FoundTool {
  /** The key of a method. Absent for a free function. */
  readonly member?: string;
  readonly position: Omit<Problem, "message">;
  readonly outcome: Outcome;
}

export interface FileSites {
  readonly sites: Site[];
  /** Whether something that may be `tool` could not be resolved. */
  readonly incomplete: boolean;
}

/** Finds a file's tools by the type of what is applied, so renames and re-exports make no difference. */
export function findSites(checker: ts.TypeChecker, source: ts.SourceFile): FileSites {
  const sites: Site[] = [];
  let incomplete = false;

  function isTool(expression: ts.Expression): boolean {
    const type = checker.getTypeAtLocation(expression);
    if (isUnresolved(type) && /tool/i.test(lastName(expression))) incomplete = true;
    return hasMarker(checker, type, "tool");
  }

  function isToolDecorator({ expression }: ts.Decorator): boolean {
    return (ts.isCallExpression(expression) && isTool(expression.expression)) || isTool(expression);
  }

  // Asking for the type of every callee would check the whole file.
  function isToolCall({ expression }: ts.CallExpression): boolean {
    const name = ts.isIdentifier(expression)
      ? `${expression.text} ${symbolAt(checker, expression)?.name}`
      : lastName(expression);
    return /tool/i.test(name) && isTool(expression);
  }

  forEachDescendant(source, (node) => {
    if (ts.isClassLike(node)) {
      const methods = node.members
        .filter(ts.isMethodDeclaration)
        .filter(
          (method) =>
            memberKey(method) !== undefined && ts.getDecorators(method)?.some(isToolDecorator),
        );
      if (methods.length === 0) return;
      const tools = methods.map((method) => readMethod(checker, method));
      sites.push({
        name: node.name?.text ?? "",
        lines: linesOf(node),
        locator: locatorOf(node, methods),
        tools,
      });
    } else if (ts.isCallExpression(node) && node.arguments[0] && isToolCall(node)) {
      const site = readFunction(checker, node);
      if (site) sites.push(site);
    }
  });
  return { sites, incomplete };
}

function readMethod(checker: ts.TypeChecker, method: ts.MethodDeclaration): FoundTool {
  const name = plainName(method.name)!;
  const position = positionOf(method.name);
  const isOverloaded = (checker.getSymbolAtLocation(method.name)?.declarations?.length ?? 0) > 1;
  const outcome = isOverloaded
    ? { problems: [{ ...position, message: overloadMessage(name) }] }
    : readSignature(
        checker,
        name,
        method,
        docsOf(method) ?? inheritedDocs(checker, method.parent, name) ?? NO_DOCS,
      );
  return { member: memberKey(method), position, outcome };
}

function overloadMessage(name: string): string {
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

function readFunction(checker: ts.TypeChecker, call: ts.CallExpression): Site | undefined {
  const argument = unwrap(call.arguments[0]!);
  if (ts.isObjectLiteralExpression(argument)) return undefined;
  const isInline = ts.isFunctionExpression(argument) || ts.isArrowFunction(argument);
  const type = isInline ? undefined : checker.getTypeAtLocation(argument);
  const signatures = type?.getCallSignatures();
  if (type && signatures?.length === 0 && !isUnresolved(type)) return undefined;

  const position = positionOf(call);
  const found = isInline ? argument : signatures?.[0]?.declaration;
  const fn = found && !ts.isJSDocSignature(found) ? found : undefined;
  const holder = isInline || !fn ? call.parent : fn.parent;
  const variable =
    ts.isVariableDeclaration(holder) ||
    ts.isPropertyAssignment(holder) ||
    ts.isPropertyDeclaration(holder)
      ? holder
      : undefined;
  const name = plainName(fn?.name) ?? (lastName(argument) || (plainName(variable?.name) ?? ""));

  let outcome: Outcome;
  const refuse = (message: string, unresolved = false): Outcome => ({
    problems: [{ ...position, message, unresolved }],
  });
  if (!fn)
    outcome = refuse(`The function given to llm.tool cannot be resolved. Check its import.`, true);
  else if (signatures && signatures.length > 1) outcome = refuse(overloadMessage(name));
  else if (!isInline && (!lastName(argument) || !isFreeFunction(checker, fn, signatures![0]!))) {
    outcome = refuse(
      "llm.tool needs a function whose declaration it can read. Wrap this one, as in " +
        "llm.tool((id: string) => service.find(id), { name }), or decorate the method with @tool.",
    );
  } else {
    const commented = [...statementsAround(call), ...statementsAround(fn), fn];
    outcome = readSignature(checker, name, fn, commented.map(docsOf).findLast(Boolean) ?? NO_DOCS);
  }
  return {
    name,
    lines: linesOf(call),
    locator: locatorOf(call, isInline ? [argument] : []),
    tools: [{ position, outcome }],
  };
}

/** A method would lose its `this`, and a generic wrapper's parameters are not the wrapped function's. */
function isFreeFunction(
  checker: ts.TypeChecker,
  fn: ts.SignatureDeclaration,
  signature: ts.Signature,
): boolean {
  return (
    !ts.isMethodDeclaration(fn) &&
    !ts.isMethodSignature(fn) &&
    checker.getSignatureFromDeclaration(fn) === signature
  );
}

/** The places where a comment on an expression can stand, outermost first. */
function statementsAround(node: ts.Node): ts.Node[] {
  const { parent } = node;
  if (ts.isVariableDeclaration(parent)) return [parent.parent.parent, parent, node];
  const isHolder =
    ts.isPropertyAssignment(parent) ||
    ts.isPropertyDeclaration(parent) ||
    ts.isExportAssignment(parent) ||
    ts.isReturnStatement(parent);
  return isHolder ? [parent, node] : [node];
}
