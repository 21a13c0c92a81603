// A type such as Partial<Dto> is a plain object, but its fields keep their class's decorators.
import { extendedType } from "../syntax";
import { ts } from "../typescript";
import { decoratorsOf } from "./decorators";
import { canLoad, isInert } from "./transforms";

/** The class whose rules and transforms hold for each of a plain object's properties that has any. */
export function lendersOf(
  checker: ts.TypeChecker,
  properties: readonly ts.Symbol[],
): Map<ts.Symbol, ts.ClassLikeDeclaration> {
  const owners = new Map<ts.Symbol, ts.ClassLikeDeclaration>();
  for (const property of properties) {
    const declarations = withOverridden(checker, property);
    const owner = declarations.map(classOf).find(Boolean);
    if (owner && declarations.some((each) => mayBeDecorated(checker, each)))
      owners.set(property, owner);
  }
  // A subclass has its parents' rules too, and is the likelier to be exported.
  const classes = [...new Set(owners.values())];
  for (const [property, owner] of owners) {
    const heir = classes.find((each) => each !== owner && inherits(checker, each, owner, property));
    if (heir) owners.set(property, heir);
  }
  return owners;
}

function classOf(declaration: ts.Declaration): ts.ClassLikeDeclaration | undefined {
  const owner = ts.isParameter(declaration) ? declaration.parent.parent : declaration.parent;
  return ts.isClassLike(owner) ? owner : undefined;
}

/** A declaration file does not show decorators. */
function mayBeDecorated(checker: ts.TypeChecker, declaration: ts.Declaration): boolean {
  const { isDeclarationFile, fileName } = declaration.getSourceFile();
  return isDeclarationFile
    ? ["class-validator", "class-transformer"].some((name) => canLoad(fileName, name))
    : !decoratorsOf(checker, declaration).every(isInert);
}

/** Whether `heir` extends `ancestor` and has that class's own version of `property`. */
function inherits(
  checker: ts.TypeChecker,
  heir: ts.ClassLikeDeclaration,
  ancestor: ts.ClassLikeDeclaration,
  property: ts.Symbol,
): boolean {
  const base = extendedType(heir);
  const parent = base && checker.getTypeAtLocation(base).symbol?.declarations?.find(ts.isClassLike);
  const version = checker.getTypeAtLocation(heir).getProperty(property.name)?.declarations?.[0];
  if (!parent || version !== property.declarations?.[0]) return false;
  return parent === ancestor || inherits(checker, parent, ancestor, property);
}

/** How the checker records that a mapped type made a property. It has no public form. */
interface MappedSymbol {
  readonly links?: {
    readonly mappedType?: {
      readonly declaration: ts.MappedTypeNode;
      readonly modifiersType?: ts.Type;
    };
    readonly syntheticOrigin?: ts.Symbol;
  };
}

/** Whether a mapped type such as `Partial` made a property optional, as `Pick` and `Omit` do not. */
export function isLoosened(property: ts.Symbol): boolean {
  if (!(property.flags & ts.SymbolFlags.Optional)) return false;
  const { mappedType, syntheticOrigin } = (property as MappedSymbol).links ?? {};
  if (mappedType?.declaration.questionToken) return true;
  if (syntheticOrigin) return isLoosened(syntheticOrigin);
  return !property.declarations?.some((each) => (each as ts.PropertyDeclaration).questionToken);
}

/** The types that mapped types, such as `Omit`, have taken a property from, nearest first. */
export function sourcesOf(property: ts.Symbol): ts.Type[] {
  const { mappedType, syntheticOrigin } = (property as MappedSymbol).links ?? {};
  const source = mappedType?.modifiersType;
  return source && syntheticOrigin ? [source, ...sourcesOf(syntheticOrigin)] : [];
}

/** A property's declarations, followed by those of base classes that it overrides. */
export function withOverridden(checker: ts.TypeChecker, symbol: ts.Symbol): ts.Declaration[] {
  const declarations = symbol.declarations ?? [];
  const owner = declarations[0]?.parent;
  const base = owner && ts.isClassLike(owner) ? extendedType(owner) : undefined;
  const overridden = base && checker.getTypeAtLocation(base).getProperty(symbol.name);
  return overridden ? [...declarations, ...withOverridden(checker, overridden)] : declarations;
}
