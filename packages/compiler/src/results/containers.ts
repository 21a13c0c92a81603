// The types that only hold or deliver other types.
import { isBuiltIn } from "../extract/built-ins";
import { branchesOf } from "../syntax";
import { ts } from "../typescript";

/** What a function with this return type delivers in the end, through promises and Observables. */
export function deliveredBy(checker: ts.TypeChecker, type: ts.Type, depth = 0): ts.Type[] {
  return branchesOf(type).flatMap((branch) => {
    if (depth > 4) return branch;
    const isOpen = branch.flags & ts.TypeFlags.Instantiable;
    const inner = emittedBy(checker, branch) ?? (isOpen ? branch : checker.getAwaitedType(branch));
    return inner && inner !== branch ? deliveredBy(checker, inner, depth + 1) : branch;
  });
}

/** An Observable's values, read from `subscribe` so that subclasses and other libraries' count. */
function emittedBy(checker: ts.TypeChecker, type: ts.Type): ts.Type | undefined {
  const isObservable =
    type.getProperty("subscribe") &&
    type.getProperties().some(({ name }) => /^(pipe$|@@observable$|__@observable@)/.test(name));
  for (const listener of isObservable
    ? firstParameters(checker, memberOf(checker, type, "subscribe"))
    : []) {
    const [value] = branchesOf(listener).flatMap((each) => [
      ...firstParameters(checker, each),
      ...firstParameters(checker, memberOf(checker, each, "next")),
    ]);
    if (value) return value;
  }
  return undefined;
}

/** The types in a Map, a Set, an Iterable or a subclass of one. Only a map has `keys`. */
export function contentOf(
  checker: ts.TypeChecker,
  type: ts.Type,
): { values: ts.Type; keys?: ts.Type | undefined } | undefined {
  if (isBuiltIn(type.symbol) && /^(Iterable|ArrayLike)$/.test(type.symbol.name))
    return { values: checker.getTypeArguments(type as ts.TypeReference)[0]! };
  const owner = type.getProperty("forEach")?.declarations?.[0]?.parent;
  const name =
    owner && ts.isInterfaceDeclaration(owner) && owner.getSourceFile().hasNoDefaultLib
      ? owner.name.text
      : "";
  if (!/^(Readonly)?(Map|Set)$/.test(name)) return undefined;
  const [callback] = firstParameters(checker, memberOf(checker, type, "forEach"));
  const [values, keys] = (callback?.getCallSignatures()[0]?.parameters ?? []).map((each) =>
    checker.getTypeOfSymbol(each),
  );
  return values && { values, keys: name.endsWith("Map") ? keys : undefined };
}

export function memberOf(
  checker: ts.TypeChecker,
  type: ts.Type,
  name: string,
): ts.Type | undefined {
  const member = type.getProperty(name);
  return member && checker.getNonNullableType(checker.getTypeOfSymbol(member));
}

function firstParameters(checker: ts.TypeChecker, type: ts.Type | undefined): ts.Type[] {
  return (type?.getCallSignatures() ?? []).flatMap(({ parameters: [first] }) =>
    first ? checker.getTypeOfSymbol(first) : [],
  );
}
