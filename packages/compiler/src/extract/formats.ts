import { isAmbient, locatorOf } from "../stamp/locator";
import {
  branchesOf,
  columnsOf,
  hasMarker,
  hasNamesake,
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

const FORMAT_OPTION = /^(mode|name|description|formattingInstructions)$/;

/** Reads `llm.format<T>()`. Undefined where the call is given a class or a schema instead. */
export function readFormatCall(
  program: ts.Program,
  call: ts.CallExpression,
): Site | "incomplete" | undefined {
  const checker = program.getTypeChecker();
  const [written] = call.typeArguments ?? [];
  const [first, second] = call.arguments;
  if (second) return undefined;
  if (first) {
    const given = checker.getNonNullableType(checker.getTypeAtLocation(first));
    if (isUnresolved(given)) return written && "incomplete";
    if (!written && given.getProperties().length === 0) return undefined;
    if (
      given.flags & ts.TypeFlags.Any ||
      !given.getProperties().every(({ name }) => FORMAT_OPTION.test(name))
    )
      return undefined;
  }
  const name =
    written && ts.isTypeReferenceNode(written)
      ? written.typeName.getText().split(".").at(-1)!
      : "answer";
  const outcome = written
    ? describeSubject(
        program,
        { name, declaration: call, answer: checker.getTypeFromTypeNode(written), written },
        call,
      )
    : refuse(call, "llm.format() was given no type. Write it out, as in llm.format<Book>().");
  return {
    format: "type",
    name,
    lines: linesOf(call),
    columns: columnsOf(call),
    locator: locatorOf(call, []),
    tools: [{ position: positionOf(call), options: {}, outcome }],
  };
}

function refuse(node: ts.Node, message: string): Outcome {
  return { problems: [{ ...positionOf(node), message }] };
}

/** A class that is given as a format. It is stamped where it is declared, which may be another file. */
export interface FormatClassSite {
  readonly file: string;
  readonly site: Site;
}

/** The classes that a node gives as formats: under the key `format`, or where an `llm.FormatSpec` is expected. */
export function readFormatClasses(program: ts.Program, node: ts.Node): FormatClassSite[] {
  const checker = program.getTypeChecker();
  const keyed = valueOfFormatKey(node);
  const value = keyed ?? (namesClass(checker, node) ? node : undefined);
  const isExpected = (): boolean =>
    membersOf(checker.getContextualType(value!)).some((type) => hasMarker(checker, type, "format"));
  if (!value || (!keyed && !isExpected())) return [];

  const named = ts.isExpressionWithTypeArguments(value) ? value.expression : value;
  return membersOf(checker.getTypeAtLocation(named)).flatMap((type) => {
    const declaration =
      type.getConstructSignatures().length > 0
        ? type.symbol?.declarations?.find(ts.isClassLike)
        : undefined;
    const home = declaration?.getSourceFile();
    if (
      !declaration ||
      !home ||
      isAmbient(declaration) ||
      home.isDeclarationFile ||
      home.fileName.includes("/node_modules/")
    )
      return [];
    const name = declaration.name?.text ?? "default";
    const subject = {
      name,
      declaration,
      answer: checker.getDeclaredTypeOfSymbol(type.symbol),
      written: undefined,
    };
    const outcome = declaration.typeParameters
      ? refuse(
          value,
          `The class ${name} is generic, and has no type arguments at run time. Write llm.format<${name}<…>>().`,
        )
      : describeSubject(program, subject, declaration);
    const site: Site = {
      format: "class",
      name,
      hasNamesake: hasNamesake(declaration),
      lines: linesOf(declaration),
      locator: locatorOf(declaration, []),
      // Asked last, since a contextual type can take checking the whole call.
      tools: [
        {
          position: positionOf(declaration),
          options: {},
          outcome,
          doubtful: "problems" in outcome && !isExpected(),
        },
      ],
    };
    return { file: home.fileName, site };
  });
}

function valueOfFormatKey(node: ts.Node): ts.Expression | undefined {
  if (ts.isShorthandPropertyAssignment(node))
    return node.name.text === "format" ? node.name : undefined;
  return ts.isPropertyAssignment(node) && plainName(node.name) === "format"
    ? node.initializer
    : undefined;
}

/** Whether a node passes a class on as a value. */
function namesClass(checker: ts.TypeChecker, node: ts.Node): node is ts.Expression {
  const name = ts.isExpressionWithTypeArguments(node) ? node.expression : node;
  if (
    !(ts.isIdentifier(name) || ts.isPropertyAccessExpression(name)) ||
    !/^\p{Lu}/u.test(lastName(name))
  )
    return false;
  const { parent } = node;
  const isPassed =
    ts.isCallExpression(parent) || ts.isNewExpression(parent)
      ? parent.expression !== node
      : ts.isArrayLiteralExpression(parent) ||
        ts.isConditionalExpression(parent) ||
        ts.isBinaryExpression(parent) ||
        ts.isReturnStatement(parent) ||
        ts.isSatisfiesExpression(parent) ||
        (ts.isArrowFunction(parent) && parent.body === node) ||
        ("initializer" in parent &&
          parent.initializer === node &&
          valueOfFormatKey(parent) === undefined);
  return isPassed && ((symbolAt(checker, unwrap(name))?.flags ?? 0) & ts.SymbolFlags.Class) !== 0;
}

function membersOf(type: ts.Type | undefined): readonly ts.Type[] {
  return type ? branchesOf(type) : [];
}

/** Adds a format class to its file's sites, once however often it is used. */
export function withFormatClass(sites: readonly Site[], added: Site): readonly Site[] {
  const known = sites.find(
    ({ format, locator }) => format === "class" && locator.index === added.locator.index,
  );
  if (!known) return [...sites, added];
  return known.tools[0]!.doubtful ? sites.with(sites.indexOf(known), added) : sites;
}
