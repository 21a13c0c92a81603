import { plainName, symbolAt } from "../syntax";
import { ts } from "../typescript";
import { decoratorsOf } from "./decorators";

const DTO_PACKAGES = /(^|\/node_modules\/)class-(validator|transformer)(\/|$)/;
const NEST_PACKAGES = /^(@nestjs\/|(@[^/]+\/)?nest(js)?-)/;

/**
 * Whether a framework fills a parameter, so that a model must not. A decorator that may be Nest's
 * counts as Nest's, since a mistake the other way would let the model name any user.
 */
export function isInjected(checker: ts.TypeChecker, parameter: ts.ParameterDeclaration): boolean {
  const applied = decoratorsOf(checker, parameter);
  return (ts.getDecorators(parameter) ?? []).some(({ expression }, index) => {
    if (DTO_PACKAGES.test(applied[index]!.from)) return false;
    const callee = ts.isCallExpression(expression) ? expression.expression : expression;
    const home = symbolAt(checker, callee)?.declarations?.[0]?.getSourceFile();
    if (!home) return true;
    return isProjectFile(home) ? leadsToNest(checker, home) : !DTO_PACKAGES.test(home.fileName);
  });
}

function isProjectFile({ isDeclarationFile, fileName }: ts.SourceFile): boolean {
  return !isDeclarationFile && !fileName.includes("/node_modules/");
}

const verdicts = new WeakMap<ts.SourceFile, boolean>();

function leadsToNest(checker: ts.TypeChecker, start: ts.SourceFile): boolean {
  if (verdicts.has(start)) return verdicts.get(start)!;
  const files = new Set([start]);
  let found = false;
  for (const file of files) {
    for (const specifier of file.statements.flatMap((statement) => specifierOf(statement) ?? [])) {
      found ||= NEST_PACKAGES.test(plainName(specifier) ?? "");
      const imported = checker.getSymbolAtLocation(specifier)?.declarations?.find(ts.isSourceFile);
      if (imported && isProjectFile(imported)) files.add(imported);
    }
    if (found) break;
  }
  verdicts.set(start, found);
  return found;
}

function specifierOf(statement: ts.Statement): ts.Expression | undefined {
  if (ts.isImportDeclaration(statement) || ts.isExportDeclaration(statement))
    return statement.moduleSpecifier;
  return ts.isImportEqualsDeclaration(statement) &&
    ts.isExternalModuleReference(statement.moduleReference)
    ? statement.moduleReference.expression
    : undefined;
}
