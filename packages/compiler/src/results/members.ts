import { docsOf, isHidden } from "../docs/comment";
import { decoratorsOf, optionValue } from "../extract/decorators";
import { withOverridden } from "../extract/borrowing";
import { exposedName, isExcluded, transformerDecorator } from "../extract/transforms";
import { hasModifier } from "../syntax";
import { ts } from "../typescript";

/** A public member of a result's type that can hold data. */
export interface Field {
  readonly name: string;
  readonly type: ts.Type;
  readonly declaration: ts.Declaration | undefined;
  readonly optional: boolean;
  /** The key that an instance sends it under, or undefined for a getter that is not exposed. */
  readonly sentAs: string | undefined;
  /** Whether a `@Transform` may mask it. */
  readonly transformed: boolean;
  /** Whether that is likely, since the transform is not there to prepare input for a rule, which may be the project's own. */
  readonly masked: boolean;
}

export interface Members {
  readonly fields: readonly Field[];
  /** The names of those that are private, protected, `@hidden` or `@Exclude`d. */
  readonly hidden: readonly string[];
}

const known = new WeakMap<ts.Type, Members>();

export function membersOf(checker: ts.TypeChecker, type: ts.Type): Members {
  let members = known.get(type);
  if (!members) known.set(type, (members = readMembers(checker, type)));
  return members;
}

function readMembers(checker: ts.TypeChecker, owner: ts.Type): Members {
  const fields: Field[] = [];
  const hidden: string[] = [];
  for (const symbol of checker.getPropertiesOfType(owner)) {
    const { name, flags } = symbol;
    // A key that is a symbol or #private is never in JSON.
    if (/^__[@#]/.test(String(symbol.escapedName))) continue;
    const declarations = withOverridden(checker, symbol);
    const [declaration] = declarations;
    const decorators = declarations.flatMap((each) => decoratorsOf(checker, each));
    const isExposed = transformerDecorator(checker, decorators, "Expose", "output") !== undefined;
    if (flags & ts.SymbolFlags.Method && !isExposed) continue;
    if (
      declaration &&
      (hasModifier(declaration, ts.ModifierFlags.NonPublicAccessibilityModifier) ||
        declarations.some((each) => isHidden(docsOf(each))) ||
        isExcluded(checker, declaration, decorators, "output"))
    ) {
      hidden.push(name);
      continue;
    }
    const declared = checker.getTypeOfSymbol(symbol);
    const [call] = checker.getNonNullableType(declared).getCallSignatures();
    if (call && !isExposed) continue;
    const isGetter =
      declaration && ts.isAccessor(declaration) && ts.isClassLike(declaration.parent);
    const transform = transformerDecorator(checker, decorators, "Transform", "output");
    fields.push({
      name,
      type: call ? call.getReturnType() : declared,
      declaration,
      optional: (flags & ts.SymbolFlags.Optional) !== 0,
      sentAs:
        isGetter && !isExposed ? undefined : (exposedName(checker, decorators, "output") ?? name),
      transformed: transform !== undefined,
      masked:
        transform !== undefined &&
        (optionValue(checker, transform.args, "toPlainOnly") === true ||
          !decorators.some(({ from }) => from === "class-validator" || from === "")),
    });
  }
  return { fields, hidden };
}
