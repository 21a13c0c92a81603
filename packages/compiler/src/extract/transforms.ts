// What class-transformer's decorators mean for a schema.
import { createRequire } from "node:module";
import { symbolAt, unwrap } from "../syntax";
import { ts } from "../typescript";
import { type Applied, decoratorsOf, findApplied, optionOf, optionValue } from "./decorators";
import type { Replacement, SchemaGenerator } from "./generator";

const TRANSFORMER = "class-transformer";

export function exposedName(
  checker: ts.TypeChecker,
  decorators: readonly Applied[],
): string | undefined {
  const args = findApplied(decorators, TRANSFORMER, "Expose")?.args ?? [];
  const name = optionValue(checker, args, "name");
  return typeof name === "string" && optionValue(checker, args, "toPlainOnly") !== true
    ? name
    : undefined;
}

/** `@Type(() => Address)` on a field that is typed more loosely means that Address's rules apply. */
export function replacementFor(
  generator: SchemaGenerator,
  type: ts.Type,
  decorators: readonly Applied[],
): Replacement | undefined {
  const { checker } = generator;
  const [factory, ...options] = findApplied(decorators, TRANSFORMER, "Type")?.args ?? [];
  const named =
    factory && ts.isArrowFunction(factory) && !ts.isBlock(factory.body)
      ? symbolAt(checker, unwrap(factory.body))
      : undefined;
  if (named && !named.declarations)
    generator.refuse(
      "the class in its @Type cannot be resolved. Check its import.",
      "more sources",
    );
  if (!named || !(named.flags & ts.SymbolFlags.Class)) return undefined;

  let leaf = checker.getNonNullableType(
    type.flags & ts.TypeFlags.Unknown ? checker.getAnyType() : type,
  );
  for (
    let inner = memberTypeOf(checker, leaf), depth = 0;
    inner && depth < 8;
    inner = memberTypeOf(checker, leaf), depth++
  ) {
    leaf = inner.flags & ts.TypeFlags.Unknown ? inner : checker.getNonNullableType(inner);
  }
  if (leaf.isUnion()) return undefined;
  if (optionOf(options, "discriminator"))
    generator.refuse("its @Type has a discriminator. Type the field as a union of the subclasses.");
  return leaf.symbol === named
    ? undefined
    : {
        of: type.flags & ts.TypeFlags.Unknown ? type : leaf,
        with: checker.getDeclaredTypeOfSymbol(named),
      };
}

function memberTypeOf(checker: ts.TypeChecker, type: ts.Type): ts.Type | undefined {
  if (type.flags & (ts.TypeFlags.Any | ts.TypeFlags.Unknown)) return undefined;
  if (/^(Readonly)?(Array|Set|Map)$/.test(type.symbol?.name ?? ""))
    return checker.getTypeArguments(type as ts.TypeReference).at(-1);
  const value = type.getStringIndexType();
  return value && value.flags & (ts.TypeFlags.Any | ts.TypeFlags.Unknown) ? undefined : value;
}

export function isExcluded(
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
export function mayTransform(declaration: ts.Declaration, decorators: readonly Applied[]): boolean {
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
