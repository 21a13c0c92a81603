import { docsOf } from "../docs/comment";
import { ts } from "../typescript";
import type { Draft } from "./draft";
import { ABSENT, type SchemaGenerator } from "./generator";
import { templatePattern } from "./templates";
import { writtenPart } from "./type-syntax";

/** Whether a value of this type may be left out. */
export function allowsAbsence(type: ts.Type): boolean {
  return (type.isUnion() ? type.types : [type]).some((member) => member.flags & ABSENT);
}

/** Describes an interface, a type literal, a mapped type or an intersection of them. */
export function describeObject(
  generator: SchemaGenerator,
  type: ts.Type,
  node: ts.TypeNode | undefined,
): Draft {
  const { checker } = generator;
  if (
    (type.isIntersection() ? type.types : [type]).some(
      (part) => part.symbol?.flags & ts.SymbolFlags.Class,
    )
  ) {
    return generator.refuse(
      `${checker.typeToString(type)} is a class. Use an interface or a type alias.`,
    );
  }
  const schema: Draft = { type: "object" };
  const declaration = type.symbol?.declarations?.find(ts.isInterfaceDeclaration);
  const properties: [string, Draft][] = [];
  const required: string[] = [];

  for (const property of checker.getPropertiesOfType(type)) {
    const propertyType = checker.getTypeOfSymbol(property);
    // A key that is a symbol is a brand, and `key?: never` only rules the key out.
    if (String(property.escapedName).startsWith("__@") || propertyType.flags & ABSENT) continue;
    properties.push([property.name, describeProperty(generator, property, propertyType)]);
    if (!(property.flags & ts.SymbolFlags.Optional) && !allowsAbsence(propertyType))
      required.push(property.name);
  }

  const indexes = checker.getIndexInfosOfType(type);
  if (properties.length > 0 || indexes.length === 0)
    schema.properties = Object.fromEntries(properties);
  if (required.length > 0) schema.required = required;
  schema.additionalProperties = false;
  for (const { keyType, type: valueType } of indexes) {
    if (keyType.flags & ts.TypeFlags.ESSymbolLike || valueType.flags & ABSENT) continue;
    const value = generator.describe(valueType, writtenPart(checker, node, valueType));
    const pattern = templatePattern(keyType);
    if (pattern === undefined)
      return generator.refuse("its keys cannot be described. Use string keys.");
    if (pattern === templatePattern(checker.getStringType())) schema.additionalProperties = value;
    else schema.patternProperties = { ...schema.patternProperties, [pattern]: value };
  }
  if (declaration) generator.document(schema, docsOf(declaration));
  return schema;
}

function describeProperty(generator: SchemaGenerator, property: ts.Symbol, type: ts.Type): Draft {
  const declarations = property.declarations ?? [];
  const [declaration] = declarations;
  const written = declaration && ts.isPropertySignature(declaration) ? declaration.type : undefined;
  return generator.within({ name: property.name, at: declaration, written }, () => {
    const schema = generator.describe(type, written);
    // An intersection can declare one property several times.
    for (const each of declarations) generator.document(schema, docsOf(each));
    return schema;
  });
}
