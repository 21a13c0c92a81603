import { ts } from "../typescript";
import type { Draft } from "./draft";
import type { SchemaGenerator } from "./generator";
import { writtenPart } from "./type-syntax";

/** Whether the language or Node declares this, rather than a project that reuses the name. */
function isBuiltIn(symbol: ts.Symbol | undefined): symbol is ts.Symbol {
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
  if (type.aliasSymbol?.name === "Readonly" && isBuiltIn(type.aliasTypeArguments?.[0]?.symbol)) {
    return generator.describe(type.aliasTypeArguments[0], undefined);
  }
  if (!isBuiltIn(type.symbol)) return undefined;
  const [first, second] = (type as ts.TypeReference).target
    ? checker.getTypeArguments(type as ts.TypeReference)
    : [];
  const describe = (inner: ts.Type): Draft =>
    generator.describe(inner, writtenPart(checker, node, inner));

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
