import { sourcesOf } from "../extract/borrowing";
import type { ts } from "../typescript";
import { memberOf } from "./containers";
import { type Field, membersOf } from "./members";

/** What a type's `toJSON` says of its JSON. */
export interface ToJsonMethod {
  /** Set where its return type can be trusted to describe this type. */
  readonly signature: ts.Signature | undefined;
  /** What its own class hides, if a mapped type has taken it from there. */
  readonly hidden: readonly string[];
  /** Whether a field belongs to an ORM's base class, such as its connection. */
  isMachinery(this: void, field: Field): boolean;
}

export function toJsonMethodOf(checker: ts.TypeChecker, type: ts.Type): ToJsonMethod {
  const [signature, overload] = memberOf(checker, type, "toJSON")?.getCallSignatures() ?? [];
  const sources = signature
    ? sourcesOf(type.getProperty("toJSON")!).map((source) => membersOf(checker, source))
    : [];
  // Omit<User, "passwordHash"> keeps User's toJSON, which knows nothing of the omission.
  const isNarrowed = sources.some(({ fields }) =>
    fields.some(({ name }) => !type.getProperty(name)),
  );
  // An ORM's base class has such a toJSON, beside a connection and much else that it leaves out.
  const isOpaque = overload !== undefined || signature?.typeParameters !== undefined;
  const base = isOpaque ? signature?.declaration?.parent : undefined;
  const baseType =
    base && base !== type.symbol?.valueDeclaration ? checker.getTypeAtLocation(base) : undefined;
  return {
    signature: isOpaque || isNarrowed ? undefined : signature,
    hidden: sources.flatMap(({ hidden }) => hidden),
    isMachinery: ({ name, declaration }) =>
      declaration !== undefined && baseType?.getProperty(name)?.declarations?.[0] === declaration,
  };
}
