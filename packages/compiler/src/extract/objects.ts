import { isDeepStrictEqual } from "node:util";
import type { Borrowing } from "toolscope";
import { docsOf } from "../docs/comment";
import { hasModifier } from "../syntax";
import { ts } from "../typescript";
import { isLoosened, lendersOf } from "./borrowing";
import type { Draft } from "./draft";
import type { SchemaGenerator } from "./generator";
import { describeProperty, type Property } from "./properties";
import { templatePattern } from "./templates";
import { ABSENT, writtenPart } from "./type-syntax";

/** Describes a class, an interface, a type literal, a mapped type or an intersection of them. */
export function describeObject(
  generator: SchemaGenerator,
  type: ts.Type,
  node: ts.TypeNode | undefined,
): Draft {
  const { checker } = generator;
  const [dto, ...others] = new Set(classesOf(checker, type));
  const fault =
    others.length > 0
      ? "cannot be an instance of two classes. Use one class."
      : dto && whyNotBuildable(dto);
  if (fault) return generator.refuse(`${checker.typeToString(type)} ${fault}`);

  const symbols = inheritedFirst(checker, type);
  const lenders = lendersOf(checker, dto ? outsideOf(checker, type, symbols) : symbols);
  if (dto && lenders.size > 0) {
    return generator.refuse(
      `${checker.typeToString(type)} joins a class with fields of another, whose rules would be lost. Use one class, or Pick from both.`,
    );
  }
  const properties = symbols.flatMap((symbol) => {
    const holder = dto ? "instance" : lenders.has(symbol) ? "borrower" : "plain";
    return describeProperty(generator, symbol, holder, node) ?? [];
  });
  const required = properties.filter((property) => property.required).map(({ key }) => key);
  const indexes = checker.getIndexInfosOfType(type);
  const schema: Draft = {
    type: "object",
    ...((properties.length > 0 || indexes.length === 0) && {
      properties: Object.fromEntries(properties.map((each) => [each.key, each.schema])),
    }),
    ...(required.length > 0 && { required }),
    additionalProperties: false,
  };

  for (const { keyType, type: valueType } of indexes) {
    if (keyType.flags & ts.TypeFlags.ESSymbolLike || valueType.flags & ABSENT) continue;
    // A free key could replace one of the instance's methods or private fields.
    if (dto)
      return generator.refuse("a class cannot take free keys. Move them into a Record property.");
    const value = generator.describe(valueType, writtenPart(checker, node, valueType));
    const pattern = templatePattern(keyType);
    if (pattern === undefined)
      return generator.refuse("its keys cannot be described. Use string keys.");
    if (pattern === templatePattern(checker.getStringType())) schema.additionalProperties = value;
    else schema.patternProperties = { ...schema.patternProperties, [pattern]: value };
  }

  if (dto) schema.conversion = noteClass(generator, dto, properties);
  for (const lender of new Set(lenders.values())) {
    const lent = properties.filter(({ symbol }) => lenders.get(symbol) === lender);
    if (lent.length === 0) continue;
    schema.conversion = noteClass(generator, lender, lent, {
      keys: lent.map(({ key }) => key),
      loosened: lent.filter(({ symbol }) => isLoosened(symbol)).map(({ key }) => key),
      ...(schema.conversion !== undefined && { next: schema.conversion as number }),
    });
  }
  const declaration = dto ?? type.symbol?.declarations?.find(ts.isInterfaceDeclaration);
  if (declaration) generator.document(schema, docsOf(declaration));
  return schema;
}

/** The properties of an intersection that none of its classes has. */
function outsideOf(
  checker: ts.TypeChecker,
  type: ts.Type,
  symbols: readonly ts.Symbol[],
): ts.Symbol[] {
  const classes = (type.isIntersection() ? type.types : [type]).filter(
    (part) => classesOf(checker, part).length > 0,
  );
  return symbols.filter(({ name }) => !classes.some((part) => part.getProperty(name)));
}

/** A model writes fields in the schema's order, so a parent's `reasoning` has to come before a child's `verdict`. */
function inheritedFirst(checker: ts.TypeChecker, type: ts.Type): ts.Symbol[] {
  const own = checker.getPropertiesOfType(type);
  const declared = (type as ts.TypeReference).target ?? type;
  const bases = declared.isClassOrInterface() ? checker.getBaseTypes(declared) : [];
  if (bases.length === 0) return own;
  const byName = new Map(own.map((symbol) => [symbol.escapedName, symbol]));
  const inherited = bases
    .flatMap((base) => inheritedFirst(checker, base))
    .flatMap(({ escapedName }) => byName.get(escapedName) ?? []);
  return [...new Set([...inherited, ...own])];
}

/** The classes that a value of this type has to be an instance of. */
function classesOf(checker: ts.TypeChecker, type: ts.Type): ts.ClassLikeDeclaration[] {
  if (type.isIntersection()) return type.types.flatMap((part) => classesOf(checker, part));
  const own = type.symbol?.declarations?.find(ts.isClassLike);
  const declared = (type as ts.TypeReference).target ?? type;
  if (own || !declared.isClassOrInterface()) return own ? [own] : [];
  return checker.getBaseTypes(declared).flatMap((base) => classesOf(checker, base));
}

/** An instance is made with no arguments, and its fields are then set. */
function whyNotBuildable(declaration: ts.ClassLikeDeclaration): string | undefined {
  if (hasModifier(declaration, ts.ModifierFlags.Abstract))
    return "is abstract. Use a concrete class, or a union of them.";
  const constructor = declaration.members.findLast(ts.isConstructorDeclaration);
  if (!constructor) return undefined;
  const needsArguments = constructor.parameters.some(
    (each) => !each.initializer && !each.questionToken && !each.dotDotDotToken,
  );
  const onlyStores =
    constructor.body?.statements.every((statement) =>
      /^(Object\.assign\(this\b|super\(|this\.(\w+) = \2;?$)/.test(statement.getText()),
    ) &&
    !constructor.parameters.some((each) =>
      hasModifier(each, ts.ModifierFlags.NonPublicAccessibilityModifier),
    );
  if (
    hasModifier(constructor, ts.ModifierFlags.NonPublicAccessibilityModifier) ||
    (needsArguments && !onlyStores)
  ) {
    return "cannot be made without its constructor's arguments. Take its fields as an interface, and construct it in the tool.";
  }
  return undefined;
}

function noteClass(
  generator: SchemaGenerator,
  declaration: ts.ClassLikeDeclaration,
  properties: readonly Property[],
  borrowed?: Borrowing,
): number {
  const known = generator.classes.findIndex(
    (each) => each.declaration === declaration && isDeepStrictEqual(each.dto.borrowed, borrowed),
  );
  if (known >= 0) return known;
  const renamed = properties
    .filter(({ key, name }) => key !== name)
    .map(({ key, name }) => [key, name] as const);
  const transformed = properties.filter((property) => property.transformed).map(({ key }) => key);
  const undefaulted = properties.filter((property) => property.losesDefault).map(({ key }) => key);
  const dto = {
    name: declaration.name?.text ?? "default",
    ...(renamed.length > 0 && { renamed: Object.fromEntries(renamed) }),
    ...(transformed.length > 0 && { transformed }),
    ...(undefaulted.length > 0 && { undefaulted }),
    ...(borrowed && { borrowed }),
  };
  return generator.classes.push({ declaration, dto }) - 1;
}
