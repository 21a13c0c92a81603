import { createRequire } from "node:module";
import { docsOf } from "../docs/comment";
import { hasModifier, unwrap } from "../syntax";
import { ts } from "../typescript";
import { constantOf } from "./constants";
import { type Applied, decoratorsOf, findApplied, optionValue } from "./decorators";
import { type Draft, withoutNull } from "./draft";
import { ABSENT, type SchemaGenerator } from "./generator";
import { applyRules, isMarkedOptional, refusesAbsence } from "./rules";

const TRANSFORMER = "class-transformer";

export interface Property {
  /** Its key in JSON. */
  readonly key: string;
  readonly name: string;
  readonly schema: Draft;
  readonly required: boolean;
  readonly transformed: boolean;
}

/** Whether a value of this type may be left out. */
export function allowsAbsence(type: ts.Type): boolean {
  return (type.isUnion() ? type.types : [type]).some((member) => member.flags & ABSENT);
}

/**
 * Describes one property, or gives undefined if it is not data that a model should send.
 * @param isInstance Whether it belongs to a class that will be built, so that decorators take effect.
 */
export function describeProperty(
  generator: SchemaGenerator,
  symbol: ts.Symbol,
  isInstance: boolean,
): Property | undefined {
  const { checker } = generator;
  const type = checker.getTypeOfSymbol(symbol);
  const declarations = withOverridden(checker, symbol);
  const [own] = declarations;
  const levels = declarations.map((declaration) => decoratorsOf(checker, declaration));
  const decorators = levels.flat();
  // A key that is a symbol is a brand, and `key?: never` only rules the key out.
  if (String(symbol.escapedName).startsWith("__@") || type.flags & ABSENT) return undefined;
  if (own && (isBehaviour(own, type) || isExcluded(checker, own, decorators))) return undefined;

  const field =
    own && (ts.isPropertySignature(own) || ts.isPropertyDeclaration(own) || ts.isParameter(own))
      ? own
      : undefined;
  const initializer = isInstance
    ? declarations.map((each) => (each as ts.PropertyDeclaration).initializer).find(Boolean)
    : undefined;
  const transformed = isInstance && own !== undefined && mayTransform(own, decorators);
  // A mapped type, such as Partial or NestJS's PartialType, decides for itself what is optional.
  const isMapped = own !== undefined && symbol.valueDeclaration === undefined;
  const mustBeSet = isInstance && !isMapped && !transformed && refusesAbsence(decorators);

  const schema = generator.within({ name: symbol.name, at: own, written: field?.type }, () => {
    const described = generator.describe(type, field?.type);
    for (const declaration of declarations.toReversed())
      generator.document(described, docsOf(declaration));
    if (!(transformed && generator.beforeTransforms)) applyRules(checker, described, levels);
    return mustBeSet ? withoutNull(described) : described;
  });
  const fallback = initializer && constantOf(checker, initializer);
  if (fallback !== undefined) schema.default = fallback;

  const mayBeAbsent = (symbol.flags & ts.SymbolFlags.Optional) !== 0 || allowsAbsence(type);
  const isOptional = mayBeAbsent ? !mustBeSet : isInstance && isMarkedOptional(levels[0] ?? []);
  const exposed = isInstance
    ? optionValue(checker, findApplied(decorators, TRANSFORMER, "Expose")?.args ?? [], "name")
    : undefined;
  return {
    key: typeof exposed === "string" ? exposed : symbol.name,
    name: symbol.name,
    schema,
    required: !isOptional && !initializer,
    transformed,
  };
}

/** A property's declarations, followed by those of base classes that it overrides. */
function withOverridden(checker: ts.TypeChecker, symbol: ts.Symbol): ts.Declaration[] {
  const declarations = symbol.declarations ?? [];
  const owner = declarations[0]?.parent;
  const base =
    owner && ts.isClassLike(owner)
      ? owner.heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)?.types[0]
      : undefined;
  const overridden = base && checker.getTypeAtLocation(base).getProperty(symbol.name);
  return overridden ? [...declarations, ...withOverridden(checker, overridden)] : declarations;
}

/** Of a class's members, only its public fields are data. */
function isBehaviour(declaration: ts.Declaration, type: ts.Type): boolean {
  if (!ts.isClassLike(declaration.parent) && !ts.isParameter(declaration)) return false;
  if (!ts.isPropertyDeclaration(declaration) && !ts.isParameter(declaration)) return true;
  if (
    ts.isPrivateIdentifier(declaration.name) ||
    hasModifier(declaration, ts.ModifierFlags.NonPublicAccessibilityModifier)
  )
    return true;
  return (
    declaration.initializer !== undefined &&
    (ts.isFunctionLike(unwrap(declaration.initializer)) || type.getCallSignatures().length > 0)
  );
}

function isExcluded(
  checker: ts.TypeChecker,
  declaration: ts.Declaration,
  decorators: readonly Applied[],
): boolean {
  const appliesToInput = (among: readonly Applied[], name: string): boolean => {
    const found = findApplied(among, TRANSFORMER, name);
    return found !== undefined && optionValue(checker, found.args, "toPlainOnly") !== true;
  };
  if (appliesToInput(decorators, "Exclude")) return true;
  return (
    appliesToInput(decoratorsOf(checker, declaration.parent), "Exclude") &&
    !appliesToInput(decorators, "Expose")
  );
}

/** Any decorator that is not known may be a `@Transform` under another name. */
function mayTransform(declaration: ts.Declaration, decorators: readonly Applied[]): boolean {
  const { fileName, isDeclarationFile } = declaration.getSourceFile();
  const isHarmless = ({ from, name }: Applied): boolean =>
    from === TRANSFORMER
      ? name !== "Transform"
      : /^(class-validator|typeorm|@nestjs\/(swagger|graphql))$/.test(from);
  if (!isDeclarationFile && decorators.every(isHarmless)) return false;
  try {
    return Boolean(createRequire(fileName).resolve(TRANSFORMER));
  } catch {
    return false;
  }
}
