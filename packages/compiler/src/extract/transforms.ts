// What class-transformer's decorators mean for a schema.
import { createRequire } from "node:module";
import { hasModifier, symbolAt, unwrap } from "../syntax";
import { ts } from "../typescript";
import { type Applied, decoratorsOf, findApplied, optionOf, optionValue } from "./decorators";
import type { Replacement, SchemaGenerator } from "./generator";

const TRANSFORMER = "class-transformer";

/** Arguments are input, and results are output. */
type Direction = "input" | "output";

/** One of class-transformer's decorators, unless its options limit it to the other direction. */
export function transformerDecorator(
  checker: ts.TypeChecker,
  decorators: readonly Applied[],
  name: string,
  direction: Direction,
): Applied | undefined {
  const isSet = (args: Applied["args"], option: string): boolean =>
    optionValue(checker, args, option) === true;
  const [own, other] =
    direction === "input" ? ["toClassOnly", "toPlainOnly"] : ["toPlainOnly", "toClassOnly"];
  return decorators.find(
    (each) =>
      each.from === TRANSFORMER &&
      each.name === name &&
      (isSet(each.args, own) || !isSet(each.args, other)),
  );
}

export function exposedName(
  checker: ts.TypeChecker,
  decorators: readonly Applied[],
  direction: Direction,
): string | undefined {
  const args = transformerDecorator(checker, decorators, "Expose", direction)?.args ?? [];
  const name = optionValue(checker, args, "name");
  return typeof name === "string" ? name : undefined;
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
  direction: Direction,
): boolean {
  const applies = (among: readonly Applied[], name: string): boolean =>
    transformerDecorator(checker, among, name, direction) !== undefined;
  if (applies(decorators, "Exclude")) return true;
  return (
    applies(decoratorsOf(checker, declaration.parent), "Exclude") && !applies(decorators, "Expose")
  );
}

/** Whether class-transformer has to know a class, since one of its instances' members says so. */
export function hasTransformerDecorators(
  checker: ts.TypeChecker,
  { members }: ts.ClassLikeDeclaration,
): boolean {
  return members.some(
    (member) =>
      !hasModifier(member, ts.ModifierFlags.Static) &&
      decoratorsOf(checker, member).some(
        ({ from, name }) => from === TRANSFORMER && /^(Exclude|Expose|Transform|Type)$/.test(name),
      ),
  );
}

/** Whether a decorator is known to be neither a rule nor a transform. */
export function isInert({ from }: Applied): boolean {
  return /^(typeorm|@nestjs\/(swagger|graphql))$/.test(from);
}

/** Any decorator that is not known may be a `@Transform` under another name. */
export function mayTransform(declaration: ts.Declaration, decorators: readonly Applied[]): boolean {
  const { fileName, isDeclarationFile } = declaration.getSourceFile();
  const isHarmless = (each: Applied): boolean =>
    each.from === TRANSFORMER
      ? each.name !== "Transform"
      : each.from === "class-validator" || isInert(each);
  return (isDeclarationFile || !decorators.every(isHarmless)) && canLoad(fileName, TRANSFORMER);
}

export function canLoad(importer: string, name: string): boolean {
  try {
    return Boolean(createRequire(importer).resolve(name));
  } catch {
    return false;
  }
}
