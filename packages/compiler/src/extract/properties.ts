import { docsOf, isHidden } from "../docs/comment";
import { branchesOf, hasModifier, unwrap } from "../syntax";
import { ts } from "../typescript";
import { isLoosened, withOverridden } from "./borrowing";
import { constantOf } from "./constants";
import { decoratorsOf } from "./decorators";
import { type Draft, withoutNull } from "./draft";
import type { SchemaGenerator } from "./generator";
import { applyRules, isMarkedOptional, refusesAbsence } from "./rules";
import { exposedName, isExcluded, mayTransform, replacementFor } from "./transforms";
import { ABSENT, writtenPart } from "./type-syntax";

export interface Property {
  /** Its key in JSON. */
  readonly key: string;
  readonly name: string;
  readonly schema: Draft;
  readonly required: boolean;
  readonly transformed: boolean;
  /** Whether the default that it inherits must not apply. */
  readonly losesDefault: boolean;
  readonly symbol: ts.Symbol;
}

/** What has a property: an instance, a plain object that borrows it from a class, or any other. */
export type Holder = "instance" | "borrower" | "plain";

export const HIDDEN_BUT_REQUIRED =
  "it is @hidden, so the model cannot send it, but it is required. Make it optional, or give it a default.";

/** Whether a value of this type may be left out. */
export function allowsAbsence(type: ts.Type): boolean {
  return branchesOf(type).some((member) => member.flags & ABSENT);
}

/**
 * Describes one property, or gives undefined if it is not data that a model should send.
 * @param owner The written type that has it.
 */
export function describeProperty(
  generator: SchemaGenerator,
  symbol: ts.Symbol,
  holder: Holder,
  owner: ts.TypeNode | undefined,
): Property | undefined {
  const { checker } = generator;
  const isInstance = holder === "instance";
  const isDecorated = holder !== "plain";
  const type = checker.getTypeOfSymbol(symbol);
  const declarations = withOverridden(checker, symbol);
  const [own] = declarations;
  const levels = declarations.map((declaration) => decoratorsOf(checker, declaration));
  const decorators = levels.flat();
  // A key that is a symbol is a brand, and `key?: never` only rules the key out.
  if (String(symbol.escapedName).startsWith("__@") || type.flags & ABSENT) return undefined;
  if (
    own &&
    isBehaviour(own, type) &&
    !(symbol.flags & ts.SymbolFlags.SetAccessor && refusesAbsence(decorators))
  ) {
    if (!isInstance && !(symbol.flags & ts.SymbolFlags.Optional)) {
      generator.refuse(
        `it is plain data, but its type has the class's member ${symbol.name}. Omit that, or take the class itself.`,
      );
    }
    return undefined;
  }
  if (own && isExcluded(checker, own, decorators, "input")) return undefined;

  const field =
    own && (ts.isPropertySignature(own) || ts.isPropertyDeclaration(own) || ts.isParameter(own))
      ? own
      : undefined;
  const initializer = isInstance
    ? declarations.map((each) => (each as ts.PropertyDeclaration).initializer).find(Boolean)
    : undefined;
  const transformed =
    isDecorated &&
    own !== undefined &&
    mayTransform(declarations.find(ts.isClassElement) ?? own, decorators);
  // A mapped type, such as Partial or NestJS's PartialType, decides for itself what is optional.
  const isMapped = isInstance
    ? own !== undefined && symbol.valueDeclaration === undefined
    : isLoosened(symbol);
  const mustBeSet = isDecorated && !isMapped && !transformed && refusesAbsence(decorators);
  const mayBeAbsent = (symbol.flags & ts.SymbolFlags.Optional) !== 0 || allowsAbsence(type);
  const isOptional = mayBeAbsent ? !mustBeSet : isInstance && isMarkedOptional(levels[0] ?? []);
  const required = !isOptional && !initializer;

  if (declarations.some((each) => isHidden(docsOf(each)))) {
    if (!required) return undefined;
    // In a package the tag is likelier meant for its reference pages, and cannot be changed.
    if (!own!.getSourceFile().isDeclarationFile)
      generator.within({ name: symbol.name, at: own, written: undefined }, () =>
        generator.refuse(HIDDEN_BUT_REQUIRED),
      );
  }

  const schema = generator.within({ name: symbol.name, at: own, written: field?.type }, () => {
    const written = own ? field?.type : writtenPart(checker, owner, type);
    const described = generator.replacing(
      isDecorated ? replacementFor(generator, type, decorators) : undefined,
      () => generator.describe(type, written),
    );
    const textRule =
      isDecorated &&
      !transformed &&
      described.conversion === "Date" &&
      decorators.find(({ name }) => /^Is(String|DateString|ISO8601|RFC3339)$/.test(name));
    if (textRule)
      generator.refuse(
        `@${textRule.name} would refuse every Date. Use @IsDate, or make the field a string.`,
      );
    for (const declaration of declarations.toReversed())
      generator.document(described, docsOf(declaration));
    if (!(transformed && generator.beforeTransforms)) applyRules(checker, described, levels);
    return mustBeSet ? withoutNull(described) : described;
  });
  // As a patch, a PartialType would otherwise overwrite what was not sent with its parent's default.
  const losesDefault = initializer !== undefined && isMapped && isLoosened(symbol);
  const fallback = initializer && !losesDefault ? constantOf(checker, initializer) : undefined;
  if (fallback !== undefined) schema.default = fallback;

  return {
    key: (isDecorated ? exposedName(checker, decorators, "input") : undefined) ?? symbol.name,
    name: symbol.name,
    schema,
    required,
    transformed,
    losesDefault,
    symbol,
  };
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
