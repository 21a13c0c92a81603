import { docsOf, NO_DOCS } from "../docs/comment";
import type { Problem } from "../problem";
import { locatorOf } from "../stamp/locator";
import {
  isUnresolved,
  lastName,
  linesOf,
  plainName,
  positionOf,
  symbolAt,
  unwrap,
} from "../syntax";
import { ts } from "../typescript";
import { describeSubject, type Outcome, type Site } from "./found";
import { overloadMessage } from "./methods";
import { knownOptions, withGuardsChecked } from "./options";

/** Reads `llm.tool(fn)`. Undefined for the other things that `tool` takes. */
export function readFunction(program: ts.Program, call: ts.CallExpression): Site | undefined {
  const checker = program.getTypeChecker();
  const argument = unwrap(call.arguments[0]!);
  if (ts.isObjectLiteralExpression(argument) || ts.isDecorator(call.parent)) return undefined;
  const isInline = ts.isFunctionExpression(argument) || ts.isArrowFunction(argument);
  const type = isInline ? undefined : checker.getTypeAtLocation(argument);
  const signatures = type?.getCallSignatures() ?? [];
  if (type && signatures.length === 0 && !isUnresolved(type)) return undefined;

  const position = positionOf(call);
  const prompt = type && promptBehind(checker, argument);
  const found = isInline ? argument : (prompt?.fn ?? signatures[0]?.declaration);
  const declaration = found && !ts.isJSDocSignature(found) ? found : undefined;
  const holder = holderOf(call);
  const name =
    plainName(declaration?.name) ??
    (lastName(argument) || (plainName(holder && ts.getNameOfDeclaration(holder)) ?? ""));
  const refuse = (message: string, cure?: Problem["cure"]): Outcome => ({
    problems: [{ ...position, message, cure }],
  });

  let outcome: Outcome;
  if (!declaration)
    outcome = refuse(
      "The function given to llm.tool cannot be resolved. Check its import.",
      "more sources",
    );
  else if (signatures.length > 1) outcome = refuse(overloadMessage(name));
  else if (
    !isInline &&
    !prompt &&
    (!lastName(argument) || !isFreeFunction(checker, declaration, signatures[0]!))
  ) {
    outcome = refuse(
      "llm.tool needs a function whose declaration it can read. Wrap this one, as in " +
        "llm.tool((id: string) => service.find(id), { name }), or decorate the method with @tool.",
    );
  } else {
    const places = [declaration, ...(prompt?.calls ?? []), call].flatMap(commentPlaces);
    const docs = places.map(docsOf).find(Boolean) ?? NO_DOCS;
    const returns = prompt && signatures[0]!.getReturnType();
    outcome = withGuardsChecked(
      checker,
      call.arguments[1],
      describeSubject(program, { name, declaration, docs, returns }, call),
    );
  }
  const tools = [{ position, options: knownOptions(checker, call.arguments[1]), outcome }];
  return {
    name,
    lines: linesOf(call),
    locator: locatorOf(call, isInline ? [argument] : []),
    tools,
  };
}

/** Where `llm.tool` is given an `llm.call(…, fn)`: that expression with any wrappers around it, and the declaration of `fn`. */
function promptBehind(
  checker: ts.TypeChecker,
  argument: ts.Expression,
): { calls: ts.CallExpression[]; fn: ts.SignatureDeclaration } | undefined {
  if (!checker.getTypeAtLocation(argument).getProperty("defaultModel")) return undefined;
  if (!ts.isCallExpression(argument)) {
    const variable = symbolAt(checker, argument)?.valueDeclaration;
    const value = variable && ts.isVariableDeclaration(variable) && variable.initializer;
    return value ? promptBehind(checker, unwrap(value)) : undefined;
  }
  const [first, last] = [argument.arguments[0], argument.arguments.at(-1)];
  if (!first || !last) return undefined;
  // A wrapper such as llm.retry takes the call first.
  const wrapped = promptBehind(checker, unwrap(first));
  const fn = wrapped?.fn ?? checker.getTypeAtLocation(last).getCallSignatures()[0]?.declaration;
  return fn && !ts.isJSDocSignature(fn)
    ? { calls: [argument, ...(wrapped?.calls ?? [])], fn }
    : undefined;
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

function holderOf({ parent }: ts.Node): ts.Declaration | undefined {
  return ts.isVariableDeclaration(parent) ||
    ts.isPropertyAssignment(parent) ||
    ts.isPropertyDeclaration(parent)
    ? parent
    : undefined;
}

/** The places where a comment on an expression can stand, nearest first. */
function commentPlaces(node: ts.Node): ts.Node[] {
  const { parent } = node;
  if (ts.isVariableDeclaration(parent)) return [node, parent, parent.parent.parent];
  return holderOf(node) || ts.isExportAssignment(parent) || ts.isReturnStatement(parent)
    ? [node, parent]
    : [node];
}
