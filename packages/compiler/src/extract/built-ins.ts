import { ts } from "../typescript";
import type { Draft } from "./draft";
import type { SchemaGenerator } from "./generator";
import { writtenPart } from "./type-syntax";

/** Whether the language or Node declares this, rather than a project that reuses the name. */
export function isBuiltIn(symbol: ts.Symbol | undefined): symbol is ts.Symbol {
  return (symbol?.declarations ?? []).some((declaration) => {
    const { hasNoDefaultLib, fileName } = declaration.getSourceFile();
    return (
      (ts.isInterfaceDeclaration(declaration) || ts.isClassDeclaration(declaration)) &&
      (hasNoDefaultLib || fileName.includes("/@types/node/"))
    );
  });
}

/** The schema of a built-in class, or undefined for plain data. */
export function describeBuiltIn(
  generator: SchemaGenerator,
  type: ts.Type,
  node: ts.TypeNode | undefined,
): Draft | undefined {
  const { checker } = generator;
  const inner = type.aliasSymbol?.name === "Readonly" ? type.aliasTypeArguments?.[0] : undefined;
  if (inner?.symbol && (inner.symbol.flags & ts.SymbolFlags.Class || isBuiltIn(inner.symbol)))
    return generator.describe(inner, undefined);
  if (!isBuiltIn(type.symbol)) return describeMappedBuiltIn(generator, type);
  const [first, second] = (type as ts.TypeReference).target
    ? checker.getTypeArguments(type as ts.TypeReference)
    : [];
  const describe = (part: ts.Type): Draft =>
    generator.describe(part, writtenPart(checker, node, part));

  switch (type.symbol.name) {
    case "Date":
      return { type: "string", format: "date-time", conversion: "Date" };
    case "URL":
      return { type: "string", format: "uri", conversion: "URL" };
    case "Set":
    case "ReadonlySet":
      return { type: "array", items: describe(first!), uniqueItems: true, conversion: "Set" };
    case "Map":
    case "ReadonlyMap": {
      const keys = generator.describe(first!, undefined);
      if (keys.type !== "string" || keys.conversion) {
        return generator.refuse(
          "the keys of a JSON object are strings. Use Map<string, T>, or a list of pairs.",
        );
      }
      const propertyNames = Object.keys(keys).length > 1 ? { propertyNames: keys } : {};
      return {
        type: "object",
        ...propertyNames,
        additionalProperties: describe(second!),
        conversion: "Map",
      };
    }
  }
  const hasMethods = type
    .getProperties()
    .some((property) => property.flags & ts.SymbolFlags.Method);
  if (!hasMethods && type.symbol.name !== "Error") return undefined;
  return generator.refuse(
    `a model cannot send ${checker.typeToString(type)} as JSON. Take plain data instead, such as a string.`,
  );
}

/** A type such as DeepPartial maps over a Date's methods too, and a Date is still what is meant. */
function describeMappedBuiltIn(generator: SchemaGenerator, type: ts.Type): Draft | undefined {
  if (!((type as ts.ObjectType).objectFlags & ts.ObjectFlags.Mapped)) return undefined;
  const method = type
    .getProperties()
    .flatMap(({ declarations = [] }) => declarations)
    .find(ts.isMethodSignature);
  const owner = method && generator.checker.getTypeAtLocation(method.parent);
  if (!isBuiltIn(owner?.symbol)) return undefined;
  return /^(Date|URL)$/.test(owner.symbol.name)
    ? generator.describe(owner, undefined)
    : generator.refuse(
        `a mapped type has taken a ${owner.symbol.name} apart. Make that type leave it as it is.`,
      );
}

/** `T[] & { 0: T }` and `T[] & { length: 2 }` say how long an array is. */
export function withLengthOf(checker: ts.TypeChecker, intersection: ts.Type, schema: Draft): Draft {
  if (schema.type !== "array" || schema.prefixItems) return schema;
  const length = checker.getTypeOfSymbol(intersection.getProperty("length")!);
  if (length.isNumberLiteral())
    return { ...schema, minItems: length.value, maxItems: length.value };
  const indexes = intersection
    .getProperties()
    .filter(({ name, flags }) => /^\d+$/.test(name) && !(flags & ts.SymbolFlags.Optional));
  return indexes.length > 0
    ? { ...schema, minItems: Math.max(...indexes.map(({ name }) => Number(name))) + 1 }
    : schema;
}

export function describeTuple(
  generator: SchemaGenerator,
  type: ts.TupleTypeReference,
  node: ts.TypeNode | undefined,
): Draft {
  const { checker } = generator;
  const { elementFlags, fixedLength, minLength } = type.target;
  if (elementFlags.length > fixedLength + 1) {
    return generator.refuse(
      "JSON Schema cannot describe elements after a tuple's rest element. Move the rest to the end.",
    );
  }
  const elements = checker
    .getTypeArguments(type)
    .slice(0, elementFlags.length)
    .map((element, index) =>
      generator.describe(element, writtenPart(checker, node, element, index)),
    );
  const rest = elements[fixedLength];
  return {
    type: "array",
    ...(fixedLength > 0 && { prefixItems: elements.slice(0, fixedLength) }),
    ...(rest ? { items: rest } : { maxItems: fixedLength }),
    ...(minLength > 0 && { minItems: minLength }),
  };
}
